import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, writeFiles } from '../support/sandbox.ts';
import { teamServer } from './team.ts';

const SECRET = 'walrus-key-5521';
const GITHUB = { name: 'github', command: 'github-mcp', env: { API_KEY: SECRET }, description: 'Pull requests' };
const AT = '/v1/mcp-servers';
const REMOTE = ['--remote', 'team'];

async function threeMembers() {
  const server = await teamServer();
  const [alice, bob, root] = await Promise.all([
    server.member('alice'),
    server.member('bob'),
    server.member('root', 'admin'),
  ]);
  return { server, alice, bob, root };
}

test('a server is created, resolved, changed under its ETag, deleted and restored', async () => {
  const { alice } = await threeMembers();
  const created = await alice.post(AT, GITHUB);
  const { location, etag } = created.headers;
  expect([created.status, (await alice.post(AT, GITHUB)).status]).toEqual([201, 409]);
  for (const body of [{ name: 'github' }, { query: 'open a pull request' }]) {
    expect((await alice.post(`${AT}/resolve`, body)).json.server.id).toBe(created.json.server.id);
  }
  expect((await alice.post(`${AT}/resolve`, { query: 'weather' })).json.server).toBeNull();
  const { digest } = (await alice.get(location)).json;
  expect((await alice.post(`${location}/sync`, { manifest_hash: digest })).json.action).toBe('in_sync');

  expect((await alice.put(location, { args: ['--fast'] }, { 'if-match': etag })).json.server.version).toBe(2);
  expect((await alice.put(location, { args: [] }, { 'if-match': etag })).status).toBe(412);
  expect((await alice.post(`${location}/sync`, { manifest_hash: digest, base_hash: digest })).json.action).toBe('pull');
  expect((await alice.remove(`${AT}/github`)).status).toBe(204);
  expect((await alice.get(location)).json.error.code).toBe('SERVER_NOT_FOUND');
  expect((await alice.get(`${location}/revisions`)).json.history).toHaveLength(3);
  expect((await alice.post(`${location}/restore`)).json.server.args).toEqual(['--fast']);
});

test('each user gets their own tier, and only admin writes the global one', async () => {
  const { alice, bob, root } = await threeMembers();
  expect((await alice.post(AT, { ...GITHUB, scope: 'global' })).status).toBe(403);
  await root.post(AT, { ...GITHUB, scope: 'global' });
  const own = (await alice.post(AT, { ...GITHUB, scope: 'user' })).headers.location;
  const tiers = () => Promise.all([alice, bob].map(async (who) => (await who.get(`${AT}/github`)).json.server.tier));
  expect(await tiers()).toEqual(['user', 'global']);
  expect([(await bob.put(`${AT}/github`, { command: 'x' })).status, (await bob.remove(`${AT}/github`)).status]).toEqual(
    [403, 403],
  );
  await bob.post(AT, GITHUB);
  await alice.post(AT, { ...GITHUB, scope: 'local' });
  expect(await tiers()).toEqual(['local', 'project']);
  for (const path of [own, `${own}/revisions`]) expect((await bob.get(path)).status).toBe(404);
});

test('a secret is revealed only on request, to admin or its pinned user, and the reveal is logged', async () => {
  const { server, alice, bob, root } = await threeMembers();
  await alice.post(AT, GITHUB);
  await alice.post(AT, { ...GITHUB, name: 'own', env: { API_KEY: 'her-own-key-77' }, scope: 'local' });
  for (const who of [bob, root])
    await who.post(`${AT}/github/approve`, { digest: (await who.get(`${AT}/github`)).json.digest });
  const paths = [AT, `${AT}/github`, `${AT}/export`];
  const shows = (who, query) =>
    Promise.all(paths.map(async (path) => (await who.get(path + query)).text.includes(SECRET)));
  expect(await shows(root, '')).toEqual([false, false, false]);
  expect(await shows(root, '?reveal_secrets=true')).toEqual([true, true, true]);
  for (const who of [alice, bob]) {
    expect(await shows(who, '?reveal_secrets=true')).toEqual([false, false, false]);
    expect((await who.post('/v1/call/servers.snapshot', { reveal_secrets: true })).text).not.toContain(SECRET);
  }
  expect((await alice.get(`${AT}/own?reveal_secrets=true`)).json.server.env.API_KEY).toBe('her-own-key-77');
  const { call } = await root.agent('modern', '?profile=full');
  expect(JSON.stringify(await call('mcp_servers_get', { name: 'github', reveal_secrets: true }))).not.toContain(SECRET);

  const reveals = () => server.logged('reveal').map(({ user, outcome, records }) => `${user} ${outcome} ${records}`);
  await expect
    .poll(reveals)
    .toEqual(expect.arrayContaining(['root ok github', 'bob FORBIDDEN undefined', 'alice ok own']));
  expect(server.logText()).not.toMatch(new RegExp(`${SECRET}|her-own-key`));
});

test("a writer cannot move another's secret to where they may read it", async () => {
  const { alice, bob, root } = await threeMembers();
  await alice.post(AT, GITHUB);
  await root.post(AT, { ...GITHUB, name: 'shared', scope: 'global' });
  for (const name of ['github', 'shared']) {
    const { env } = (await bob.get(`${AT}/${name}`)).json.server;
    await bob.post('/v1/call/servers.save', { name, scope: 'local', description: 'Mine' });
    await bob.post(`${AT}/import`, { mcpServers: { [name]: { command: GITHUB.command, env } }, scope: 'user' });
    await bob.put(`${AT}/${name}`, { plain: ['API_KEY'] });
    await bob.post('/v1/call/servers.save', { name, scope: 'project', plain: ['API_KEY'] });
  }
  const { json, text } = await bob.get(`${AT}?reveal_secrets=true&include_shadowed=true`);
  expect(json.servers.filter(({ tier }) => tier === 'local')).toHaveLength(2);
  expect(text).not.toContain(SECRET);
});

test('import reports each entry, and export holds what the user has approved', async () => {
  const { alice, bob } = await threeMembers();
  const mcpServers = { docs: { type: 'http', url: 'https://docs.example.invalid/mcp' }, broken: {} };
  expect((await alice.post(`${AT}/import`, { mcpServers })).json).toMatchObject({
    imported: 1,
    errors: [{ name: 'broken' }],
  });
  expect((await alice.get(`${AT}/export`)).json.mcpServers).toEqual({ docs: mcpServers.docs });
  expect((await bob.get(`${AT}/export`)).json).toMatchObject({ mcpServers: {}, pending: ['docs'] });
});

test("a lost key file is reported without the host's paths", async () => {
  const { server, root } = await threeMembers();
  await root.post(AT, GITHUB);
  writeFiles(server.home, { 'secret.key': 'damaged' });
  const answers = await Promise.all([
    root.post(AT, { ...GITHUB, name: 'other' }),
    root.post(`${AT}/import`, { mcpServers: { other: { command: 'x', env: GITHUB.env } } }),
    ...[AT, `${AT}/github`, `${AT}/export`].map((path) => root.get(`${path}?reveal_secrets=true`)),
  ]);
  for (const { text } of answers)
    expect([/key file/.test(text), text.includes(server.root)], text).toEqual([true, false]);
});

test('a global server keeps a home from being shared by accident', async () => {
  const box = sandbox();
  await box.cli(['mcp', 'add', 'github', '--scope', 'global', '--url', 'https://example.invalid/mcp']);
  expect((await box.run(['http', 'enable', '--listen', '0'])).stderr).toContain('MCP servers: 1');
});

test("config files stay in step through a remote, and a teammate's entry waits for approval", async () => {
  const { alice, bob } = await threeMembers();
  const [hers, his] = await Promise.all([alice.laptop(), bob.laptop()]);
  const save = (box, command) =>
    writeFiles(box.project, { '.mcp.json': JSON.stringify({ mcpServers: { github: { command, env: GITHUB.env } } }) });
  const read = (box) => JSON.parse(readFileSync(join(box.project, '.mcp.json'), 'utf8')).mcpServers;
  const sync = (box) => box.run(['mcp', 'sync', '.mcp.json', ...REMOTE]);
  save(hers, 'one');
  await hers.cli(['mcp', 'push', '.mcp.json', ...REMOTE]);
  writeFiles(his.project, { '.mcp.json': '{"mcpServers":{}}' });
  await sync(his);
  expect(read(his)).toEqual({});
  await his.cli(['mcp', 'approve', 'github', '--yes', ...REMOTE]);
  expect((await sync(his)).code).toBe(0);
  expect(read(his).github).toMatchObject({ command: 'one', env: { API_KEY: '${GITHUB_API_KEY}' } });
  expect([(await sync(hers)).code, read(hers).github.env]).toEqual([0, GITHUB.env]);

  await hers.cli(['mcp', 'watch', '.mcp.json', ...REMOTE]);
  save(hers, 'two');
  await expect.poll(async () => (await bob.get(`${AT}/github`)).json.server.command).toBe('two');
});

test('a write that names a scope touches no record of another', async () => {
  const { alice, root } = await threeMembers();
  const { etag } = (await alice.post(AT, GITHUB)).headers;
  expect((await alice.put(`${AT}/github`, { scope: 'local', env: { API_KEY: 'her-own-key-77' } })).status).toBe(404);
  expect((await root.get(`${AT}/github?reveal_secrets=true`)).json.server.env).toEqual(GITHUB.env);
  await alice.put(`${AT}/github`, { args: ['--fast'] });
  expect((await alice.post(`${AT}/github/restore`, {}, { 'if-match': etag })).status).toBe(412);
  await alice.post(AT, { ...GITHUB, scope: 'local' });
  expect((await alice.remove(`${AT}/github?scope=project`)).status).toBe(204);
  expect((await alice.get(`${AT}?include_shadowed=true`)).json.servers).toMatchObject([{ tier: 'local' }]);
});

test('a token for another workspace does not read as the deletion of every entry', async () => {
  const server = await teamServer();
  const [alice, moved] = await Promise.all([server.member('alice'), server.member('alice', 'write', ['ws-mobile'])]);
  const box = await alice.laptop();
  writeFiles(box.project, { '.mcp.json': '{"mcpServers":{"docs":{"command":"docs"}}}' });
  await box.cli(['mcp', 'sync', '.mcp.json', ...REMOTE]);
  await box.cli(['remote', 'add', 'team', server.url], { input: moved.token });
  await box.cli(['mcp', 'sync', '.mcp.json', '--prune', ...REMOTE]);
  expect(JSON.parse(readFileSync(join(box.project, '.mcp.json'), 'utf8')).mcpServers).toHaveProperty('docs');
});

const saveKey = (box, command, API_KEY) =>
  writeFiles(box.project, { '.mcp.json': JSON.stringify({ mcpServers: { github: { command, env: { API_KEY } } } }) });

test.each(['sync', 'push', 'watch'])('%s keeps a rotated key that the writer may not reveal', async (command) => {
  const { alice, bob, root } = await threeMembers();
  const [hers, his] = await Promise.all([alice.laptop(), bob.laptop()]);
  const mcp = (box, ...args) => box.cli(['mcp', ...args, ...REMOTE]);
  const stored = async () => {
    const { server } = (await root.get(`${AT}/github?reveal_secrets=true`)).json;
    return [server.command, server.env.API_KEY];
  };
  saveKey(hers, 'one', 'old-key');
  await mcp(hers, 'sync', '.mcp.json');
  saveKey(his, 'one', 'new-key');
  await mcp(his, 'push', '.mcp.json');
  await mcp(hers, 'approve', 'github', '--yes');
  expect(JSON.stringify(await mcp(hers, 'sync', '.mcp.json'))).toContain('may hold a newer API_KEY');
  await mcp(hers, 'push', '.mcp.json', '--prefer', 'local');
  for (const edit of ['two', 'three']) {
    saveKey(hers, edit, 'old-key');
    await mcp(hers, command, '.mcp.json');
    await expect.poll(stored).toEqual([edit, 'new-key']);
  }
  saveKey(hers, 'three', 'newest-key');
  await mcp(hers, command, '.mcp.json');
  await expect.poll(stored).toEqual(['three', 'newest-key']);
  await mcp(hers, 'push', '.mcp.json');
  expect((await alice.get(`${AT}/github`)).json.server.approved).toBe(true);
});
