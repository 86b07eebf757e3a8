import { expect, test } from 'vitest';
import { teamServer } from './team.ts';

const META = 'io.modelcontextprotocol/';
const HEADERS = { 'content-type': 'application/json', accept: 'application/json, text/event-stream' };
const MODERN = {
  headers: { 'mcp-protocol-version': '2026-07-28', 'mcp-method': 'tools/call', 'mcp-name': 'skill_read' },
  meta: { [`${META}protocolVersion`]: '2026-07-28', [`${META}clientCapabilities`]: {} },
};

async function reader({ headers, meta } = {}) {
  const alice = await (await teamServer()).member('alice');
  await alice.post('/v1/skills', { name: 'deploy', description: 'Deploys.', body: 'Steps.' });
  async function read(ref, more = {}) {
    const params = { name: 'skill_read', arguments: { ref }, _meta: meta };
    const message = { jsonrpc: '2.0', id: 7, method: 'tools/call', params };
    const { status, text } = await alice.post('/mcp', message, { ...HEADERS, ...headers, ...more });
    return { status, reply: JSON.parse(/^data: (.*)/m.exec(text)?.[1] ?? text) };
  }
  return { alice, read };
}

test.each([['legacy'], ['modern', MODERN]])('a repeated %s tool call is answered as the first was', async (_, era) => {
  const { read } = await reader(era);
  const first = await read('deploy');
  expect(first.reply.result.content[0].text).toContain('Steps.');
  expect((await read('unknown')).reply.result.isError).toBe(true);
  expect(await read('deploy')).toEqual(first);
});

test('a malformed request is refused, however many good ones came before', async () => {
  const { alice, read } = await reader(MODERN);
  await read('deploy');
  await read('deploy');
  expect((await read('deploy', { 'mcp-name': 'skill_tree' })).status).toBe(400);
  expect((await read('deploy', { 'content-type': 'text/plain' })).status).toBe(415);
  expect((await alice.post('/mcp', '{"jsonrpc":', HEADERS)).json.error.code).toBe(-32700);
  expect((await alice.post('/mcp?profile=huge', {}, HEADERS)).json.error.code).toBe('INVALID_INPUT');
  expect((await alice.get('/mcp')).status).toBe(405);
});
