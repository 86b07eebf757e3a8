import { expect, test } from 'vitest';
import * as z from 'zod';
import { base64, teamServer } from './team.ts';

/** The document allows further fields, so that clients survive an upgrade. Today's answers must have none. */
const closed = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, part) => (part?.properties ? { ...part, additionalProperties: false } : part));

test('each REST route answers as the OpenAPI document says', async () => {
  const root = await (await teamServer()).member('root', 'admin');
  const { paths, components } = (await root.get('/openapi.json')).json;
  const tried = new Set();
  async function check(verb, path, body, query = '') {
    const url = path.replace('{id}', 'deploy').replace('{path}', 'a.txt') + query;
    const { status, json } = await root[verb](url, body);
    const { $ref } = paths[path][verb].responses[status].content['application/json'].schema;
    const schema = z.fromJSONSchema(closed(components.schemas[$ref.split('/').at(-1)]));
    expect(schema.safeParse(json).error?.issues, `${verb} ${path}`).toBeUndefined();
    tried.add(`${verb} ${path}`);
    return json;
  }

  for (const [at, fields] of [
    ['/v1/skills', {}],
    ['/v1/mcp-servers', { command: 'ship', env: { API_KEY: 'walrus-key-5521' } }],
  ]) {
    await check('post', at, { name: 'deploy', description: 'Deploys.', ...fields });
    await check('put', `${at}/{id}`, { description: 'Ships.' });
    for (const path of [at, `${at}/{id}`, `${at}/{id}/revisions`]) await check('get', path);
    for (const body of [{ name: 'deploy' }, { name: 'none' }, { query: 'ships' }])
      await check('post', `${at}/resolve`, body);
    await check('post', `${at}/{id}/sync`, {});
    await check('post', `${at}/{id}/restore`, {});
  }
  const { digest } = await check('get', '/v1/mcp-servers/{id}');
  await check('post', '/v1/mcp-servers/{id}/approve', { digest });
  await check('post', '/v1/mcp-servers/import', { mcpServers: { docs: { command: 'docs' }, broken: {} } });
  await check('put', '/v1/skills/{id}/manifest', { content: 'Steps.' });
  await check('put', '/v1/skills/{id}/files/{path}', { content_b64: base64('a') });
  await check('get', '/v1/search', undefined, '?query=deploy');
  for (const path of ['/v1/skills/{id}/files', '/v1/skills/{id}/diff', '/v1/mcp-servers/export', '/v1/me'])
    await check('get', path);
  await check('put', '/v1/skills/{id}', { enabled: false });
  await check('post', '/v1/skills/{id}/delete', {});
  await check('put', '/v1/groups/{id}', { name: 'Deploy' });

  const answeringJson = Object.entries(paths)
    .filter(([path]) => /^\/v1\/(?!call\/)/.test(path))
    .flatMap(([path, verbs]) => Object.entries(verbs).map(([verb, { responses }]) => [`${verb} ${path}`, responses]))
    .filter(([, responses]) => (responses[200] ?? responses[201])?.content['application/json']);
  expect([...tried].sort()).toEqual(answeringJson.map(([route]) => route).sort());
});
