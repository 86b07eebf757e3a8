import { expect, test } from 'vitest';
import { base64, teamServer, WORKSPACE } from './team.ts';

const SKILL = { name: 'deploy', description: 'Deploys.', body: 'One.' };
const SERVER = { name: 'github', transport: 'stdio', command: 'github-mcp', env: { API_KEY: 'walrus-key-5521' } };
const SERVERS = '/v1/mcp-servers';

test("a skill is mirrored file by file, with the fields that MemoryLayer's clients send", async () => {
  const alice = await (await teamServer()).member('alice');
  const unset = { license: null, compatibility: null, allowed_tools: null, workspace_id: null, user_id: null };
  const { skill } = (await alice.post('/v1/skills', { ...SKILL, ...unset, source_mode: 'mirrored' })).json;
  const at = `/v1/skills/${skill.id}`;
  const file = await alice.put(`${at}/files/scripts/run.sh`, { content_b64: base64('true\n'), mime_type: null });
  expect(file.json).toMatchObject({ path: 'scripts/run.sh', kind: 'script', size_bytes: 5 });
  await alice.put(at, { description: null, body: 'Two.', enabled: null, manifest_hash: 'a', bundle_hash: 'b' });
  expect((await alice.get(`${at}/files/scripts/run.sh`)).text).toBe('true\n');
  expect((await alice.get('/v1/skills?include_shadowed=True')).json).toMatchObject({
    total_count: 1,
    skills: [{ id: skill.id, description: 'Deploys.', enabled: true }],
  });
  expect((await alice.get(at)).json.skill.body.trim()).toBe('Two.');
});

test('X-Workspace-ID picks among the workspaces of the token, also for a repeated read', async () => {
  const dana = await (await teamServer()).member('dana', 'write', [WORKSPACE, 'ws-mobile']);
  const mobile = { 'x-workspace-id': 'ws-mobile' };
  await dana.post('/v1/skills', SKILL, mobile);
  const total = async (headers, query = '') => (await dana.get(`/v1/skills${query}`, headers)).json.total_count;
  expect([await total(mobile), await total(), await total(mobile, `?workspace_id=${WORKSPACE}`)]).toEqual([1, 0, 0]);
  expect((await dana.get('/v1/skills', { 'x-workspace-id': 'ws-other' })).status).toBe(403);
});

test("user_id makes a record private, and names no user but the token's", async () => {
  const server = await teamServer();
  const [alice, bob] = await Promise.all([server.member('alice'), server.member('bob')]);
  const writes = [
    ['/v1/skills', SKILL],
    [SERVERS, SERVER],
    [`${SERVERS}/import`, { mcpServers: { docs: { command: 'docs' } } }],
  ];
  for (const [path, body] of writes) {
    expect((await bob.post(path, { ...body, user_id: 'alice' })).status).toBe(403);
    expect((await alice.post(path, { ...body, user_id: 'alice', scope: 'global' })).status).toBe(400);
    await alice.post(path, { ...body, user_id: 'Alice' });
  }
  const totals = (who) =>
    Promise.all(['/v1/skills', SERVERS].map(async (path) => (await who.get(path)).json.total_count));
  expect([await totals(alice), await totals(bob)]).toEqual([
    [1, 2],
    [0, 0],
  ]);
});

test('resolve gives null for what is not there, and scope_hint allows no other scope', async () => {
  const root = await (await teamServer()).member('root', 'admin');
  const resolve = async (body) => (await root.post('/v1/skills/resolve', { query: null, ...body })).json;
  await root.post('/v1/skills', SKILL);
  expect(await resolve({ name: 'none' })).toEqual({ skill: null, candidates: [] });
  expect((await resolve({ name: 'deploy', scope_hint: 'global' })).skill).toBeNull();
  expect((await resolve({ name: 'deploy', scope_hint: 'workspace' })).skill.tier).toBe('workspace');
  await root.put('/v1/groups/ops', { name: 'Ops' });
  await root.post('/v1/skills', { ...SKILL, name: 'ops/deploy' });
  expect((await resolve({ name: 'deploy', scope_hint: 'workspace' })).error.code).toBe('AMBIGUOUS_NAME');
  expect((await root.post(`${SERVERS}/resolve`, { name: 'none' })).json).toMatchObject({ mcp_server: null });
});

test('servers are also answered as mcp_server and mcp_servers', async () => {
  const root = await (await teamServer()).member('root', 'admin');
  const body = { ...SERVER, url: null, headers: {}, args: [], metadata: {}, source_mode: 'server', enabled: true };
  const { mcp_server } = (await root.post(`${SERVERS}?reveal_secrets=false`, body)).json;
  expect(mcp_server).toMatchObject({ name: 'github', env: { API_KEY: '***' } });
  expect((await root.get(SERVERS)).json.mcp_servers).toEqual([mcp_server]);
  const revealed = await root.post(`${SERVERS}/resolve?reveal_secrets=True`, { name: 'github' });
  expect(revealed.json.mcp_server.env).toEqual(SERVER.env);
});
