import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { send, teamServer, WORKSPACE } from './team.ts';

const SKILL = { name: 'deploy', description: 'Deploys.', body: 'Confidential steps.' };

/** The POST routes that change nothing. Any other route but a GET counts as writing, whatever the table says of it. */
const READING_POSTS =
  /^\/mcp$|\/(resolve|sync|approve)$|\/call\/(skill\.(tree|read)|skills\.(list|get|getFile|explain|search|files)|node\.(history|diff)|registry\.(shelves|list|find|resolved|files)|servers\.(list|get|history|snapshot|export|approve))$/;

test('every route but health needs a valid token, and every writing route a role above read', async () => {
  const server = await teamServer();
  const [reader, revoked] = await Promise.all([server.member('rita', 'read'), server.member('gone', 'admin')]);
  await revoked.post('/v1/skills', SKILL);
  await server.cli(['token', 'revoke', revoked.id]);
  const { paths } = (await reader.get('/openapi.json')).json;
  const routes = Object.entries(paths).flatMap(([path, verbs]) =>
    Object.keys(verbs).map((verb) => [verb.toUpperCase(), path.replace('{id}', 'deploy').replace('{path}', 'a.txt')]),
  );
  expect(routes.length).toBeGreaterThan(40);
  for (const [verb, path] of [...routes, ['GET', '/mcp'], ['DELETE', '/mcp'], ['GET', '/unlisted']]) {
    const status = async (token) => (await send(server.url, verb, path, { token })).status;
    const refusals = await Promise.all([undefined, `${reader.token}0`, revoked.token].map(status));
    expect(refusals, `${verb} ${path}`).toEqual(Array(3).fill(path === '/health' ? 200 : 401));
    const isWriting = path !== '/mcp' && verb !== 'GET' && !READING_POSTS.test(path);
    expect((await status(reader.token)) === 403, `${verb} ${path}`).toBe(isWriting);
  }
  const { call } = await reader.agent('modern', '?profile=full');
  expect((await call('skills_save', SKILL)).error.code).toBe('FORBIDDEN');
  expect((await call('skill_manage', { action: 'node.delete', data: { ref: 'deploy' } })).error.code).toBe('FORBIDDEN');
});

test('the OpenAPI document carries the schemas of the operations', async () => {
  const { openapi, paths } = (await (await (await teamServer()).member('rita', 'read')).get('/openapi.json')).json;
  expect(openapi).toBe('3.1.0');
  expect(paths['/v1/skills'].get.parameters.find(({ name }) => name === 'limit').schema).toMatchObject({
    maximum: 500,
  });
  expect(paths['/v1/skills'].post.requestBody.content['application/json'].schema.required).toEqual(['name']);
  const ids = Object.values(paths).flatMap((verbs) => Object.values(verbs).flatMap((each) => each.operationId ?? []));
  expect(new Set(ids).size).toBe(ids.length);
});

test('only admin writes global skills, edits groups or switches a ref off everywhere', async () => {
  const server = await teamServer();
  const [root, bob] = await Promise.all([server.member('root', 'admin'), server.member('bob')]);
  await root.post('/v1/skills', { ...SKILL, scope: 'global' });
  const key = { workspace: '_global', user: '', group: 'default', name: 'new', source: 'mirrored' };
  const attempts = [
    (who) => who.post('/v1/skills', { ...SKILL, name: 'other', scope: 'global' }),
    (who) => who.put('/v1/skills/deploy', { body: 'Changed.' }),
    (who) => who.post('/v1/skills/deploy/restore', { version: 1 }),
    (who) => who.put('/v1/groups/coding', { name: 'Coding' }),
    (who) => who.post('/v1/call/skill.upsert', { groupId: 'default', id: 'third', name: 'Third', global: true }),
    (who) => who.post('/v1/call/node.setEnabled', { ref: { groupId: 'coding' }, enabled: false }),
    (who) => who.post('/v1/call/registry.write', { changes: [{ key }] }),
    (who) => who.put('/v1/skills/deploy', { enabled: false, scope: 'global' }),
    (who) => who.remove('/v1/skills/deploy'),
  ];
  for (const attempt of attempts) {
    expect((await attempt(bob)).status, String(attempt)).toBe(403);
    expect((await attempt(root)).status, String(attempt)).toBeLessThan(300);
  }
});

test("a request chooses among its token's workspaces and no others", async () => {
  const dana = await (await teamServer()).member('dana', 'write', [WORKSPACE, 'ws-mobile']);
  await dana.post('/v1/skills', { ...SKILL, workspace_id: 'ws-mobile' });
  expect((await dana.get('/v1/skills')).json).toMatchObject({ workspace: WORKSPACE, skills: [] });
  expect((await dana.get('/v1/skills?workspace_id=ws-mobile')).json.skills).toHaveLength(1);
  expect((await (await dana.agent('legacy', '?workspace_id=ws-mobile')).call('skills_list')).skills).toHaveLength(1);
  for (const name of ['ws-other', '_global', ''])
    expect((await dana.get(`/v1/skills?workspace_id=${name}`)).status).toBe(403);
  await expect(dana.agent('legacy', '?workspace_id=ws-other')).rejects.toThrow(/FORBIDDEN/);
});

test('a token is shown once, is stored hashed, and expires', async () => {
  const server = await teamServer();
  const brief = await server.member('Alice', 'read', [WORKSPACE], ['--expires', '3s']);
  expect((await brief.get('/v1/me')).json).toMatchObject({ user: 'alice', role: 'read', workspaces: [WORKSPACE] });
  await expect.poll(async () => (await brief.get('/v1/me')).status, { timeout: 6000 }).toBe(401);
  const listed = await server.cli(['token', 'list']);
  expect(listed.tokens).toMatchObject([{ id: brief.id, state: 'expired' }]);
  const kept = JSON.stringify(listed) + server.logText() + readFileSync(join(server.home, 'store.mdb'), 'latin1');
  expect(kept.includes(brief.token.slice(3))).toBe(false);

  for (const args of [
    ['--user', 'Owner'],
    ['--user', 'a b'],
    ['--expires', '2001-01-01'],
    ['--expires', '5'],
    ['--workspace', '_global'],
  ]) {
    const { json } = await server.run(['token', 'create', '--user', 'x', '--workspace', 'w', ...args, '--json']);
    expect(json.error.code, String(args)).toBe('INVALID_INPUT');
  }
});

test('revoking ends an open stream, and a write whose body is still on its way', async () => {
  const server = await teamServer();
  const [alice, bob] = await Promise.all([server.member('alice'), server.member('bob')]);
  const subscription = await (await alice.agent()).client.listen({ resourcesListChanged: true });
  const headers = { authorization: `Bearer ${alice.token}` };
  const upload = request(`${server.url}/v1/skills`, { method: 'POST', headers, agent: false });
  const answered = new Promise((resolve) => upload.on('response', resolve));
  upload.write(' ');
  await server.cli(['token', 'revoke', '--user', 'alice']);
  upload.end(JSON.stringify(SKILL));
  expect((await answered).resume().statusCode).toBe(401);
  expect(await subscription.closed).toBeDefined();
  expect((await bob.get('/v1/skills')).json.skills).toEqual([]);
});

test('every write is logged with its user, and without its content', async () => {
  const server = await teamServer();
  const alice = await server.member('alice');
  await alice.post('/v1/skills', SKILL);
  await alice.get('/v1/skills/deploy');
  await alice.post('/v1/skills', { ...SKILL, scope: 'global' });
  await (await alice.agent()).call('skill_manage', { action: 'node.delete', data: { ref: 'deploy' } });
  await expect
    .poll(() => server.logged('write'))
    .toMatchObject([
      {
        user: 'alice',
        token: alice.id,
        via: 'rest',
        method: 'skills.save',
        outcome: 'ok',
        records: ['default/deploy'],
      },
      { user: 'alice', method: 'skills.save', outcome: 'FORBIDDEN' },
      { user: 'alice', via: 'mcp', method: 'node.delete', asked: { ref: 'deploy' } },
    ]);
  expect(server.logText()).not.toContain('Confidential');
});

test('restoring an older backup does not bring a revoked token back', async () => {
  const server = await teamServer();
  const [gone, kept] = [await server.member('gone'), await server.member('kept')];
  await server.cli(['backup', 'before.tar.gz']);
  await server.cli(['token', 'revoke', gone.id]);
  await server.cli(['restore', 'before.tar.gz']);
  expect((await server.cli(['token', 'list'])).tokens.map(({ state }) => state)).toEqual(['revoked', 'active']);
  await expect.poll(async () => (await kept.get('/v1/me')).status).toBe(200);
  expect((await gone.get('/v1/me')).status).toBe(401);
});

test('an admin shares only a workspace that the token holds', async () => {
  const server = await teamServer();
  const [root, mia] = await Promise.all([server.member('root', 'admin'), server.member('mia', 'write', ['ws-mobile'])]);
  await mia.post('/v1/skills', SKILL);
  const share = async (body) => (await root.post('/v1/call/workspace.share', body)).status;
  expect(await share({ from: 'ws-mobile', with: WORKSPACE })).toBe(403);
  expect((await root.get('/v1/skills/deploy')).status).toBe(404);
  expect(await share({ from: WORKSPACE, with: 'ws-mobile' })).toBe(200);
});

test('restoring a skill does not bring back a group that an admin deleted', async () => {
  const server = await teamServer();
  const [root, bob] = await Promise.all([server.member('root', 'admin'), server.member('bob')]);
  await root.put('/v1/groups/ops', { name: 'Ops' });
  const at = (await bob.post('/v1/skills', { ...SKILL, name: 'ops/deploy' })).headers.location;
  await bob.remove(at);
  await root.post('/v1/call/node.delete', { ref: { groupId: 'ops' } });
  expect([(await bob.post(`${at}/restore`)).status, (await root.post(`${at}/restore`)).status]).toEqual([403, 200]);
});
