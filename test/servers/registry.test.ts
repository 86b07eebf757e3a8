import { symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { serverSandbox, writeServers } from './support.ts';

test('local beats project, user and global, and within a scope server beats mirrored beats the file', async () => {
  const { mcp, file, elsewhere, folder } = serverSandbox();
  writeServers(file, { db: { command: 'file' } });
  writeServers(elsewhere('a.json'), { db: { command: 'pushed' } });
  for (const scope of ['user', 'local', 'global', 'project']) await mcp(['add', 'db', '--scope', scope, '--', scope]);
  await mcp(['push', elsewhere('a.json')]);

  const { servers } = await mcp(['list', '--show-shadowed']);
  expect(servers.map(({ command }) => command)).toEqual(['local', 'project', 'pushed', 'file', 'user', 'global']);
  expect(servers.map(({ shadowed_by }) => shadowed_by)).toEqual([undefined, ...Array(5).fill(servers[0].id)]);
  expect((await mcp(['list'])).servers).toMatchObject([{ tier: 'local', source_mode: 'server', approved: true }]);
  expect((await mcp(['list'], { cwd: folder('other') })).servers).toMatchObject([{ tier: 'user' }]);
});

test("a workspace's servers apply in a package folder and in a worktree", async () => {
  const { mcp, project, git, folder, root, file } = serverSandbox();
  writeServers(file, { committed: { command: 'a' } });
  git(project, 'init');
  git(project, 'add', '.');
  git(project, 'commit', '-m', 'First');
  git(project, 'worktree', 'add', join(root, 'tree'));
  await mcp(['add', 'stored', '--', 'b']);
  git(project, 'remote', 'add', 'origin', 'https://example.invalid/shop.git');
  for (const cwd of [folder('project/packages/web'), join(root, 'tree')]) {
    expect((await mcp(['list'], { cwd })).servers.map(({ name }) => name)).toEqual(['committed', 'stored']);
  }
});

test('switching off holds for one workspace, and uncovers nothing', async () => {
  const { mcp, file, folder } = serverSandbox();
  writeServers(file, { db: { command: 'file' } });
  await mcp(['add', 'db', '--scope', 'global', '--', 'global']);
  await mcp(['disable', 'db']);
  expect((await mcp(['list'])).servers).toMatchObject([{ command: 'file', enabled: false }]);
  expect((await mcp(['pull'])).reports[0].text).not.toContain('db');
  expect((await mcp(['list'], { cwd: folder('other') })).servers).toMatchObject([{ enabled: true }]);
  expect((await mcp(['enable', 'db'])).server.enabled).toBe(true);
});

test('a delete and an edit can be undone, secrets and approval included', async () => {
  const { mcp, revealed } = serverSandbox();
  await mcp(['add', 'db', '--scope', 'user', '--', 'fallback']);
  await mcp(['add', 'db', '-e', 'KEY=first-key', '--', 'one']);
  await mcp(['add', 'db', '-e', 'KEY=second-key', '--', 'one']);
  await mcp(['remove', 'db']);
  await mcp(['restore', 'db']);
  expect(await revealed('db')).toMatchObject({ env: { KEY: 'second-key' }, approved: true });
  await mcp(['restore', 'db', '1']);
  expect(await revealed('db')).toMatchObject({ env: { KEY: 'first-key' }, version: 5, approved: true });
  const { history } = await mcp(['history', 'db']);
  expect(history.map(({ action }) => action)).toEqual(['restore', 'restore', 'delete', 'save', 'save']);
  expect(history[0].changed).toEqual(['secrets']);
});

test("the project's file is never stale, and its faults are named without hiding the rest", async () => {
  const { mcp, file, cli } = serverSandbox();
  await mcp(['add', 'stored', '--', 'a']);
  writeServers(file, { good: { command: 'a' }, hollow: {} });
  expect(await mcp(['list'])).toMatchObject({
    servers: [{ name: 'good' }, { name: 'stored' }],
    problems: [{ line: 6 }],
  });
  writeFileSync(file, '{\n"mcpServers": {');
  expect((await mcp(['list'])).servers).toMatchObject([{ name: 'stored' }]);
  expect((await cli(['status'])).problems).toMatchObject([{ file, line: 2, code: 'INVALID_CONFIG' }]);
});

test('a config that links out of the checkout is used only when it is named', async () => {
  const { mcp, attempt, file, elsewhere } = serverSandbox();
  writeServers(elsewhere('mine.json'), { private: { command: 'a' } });
  symlinkSync(elsewhere('mine.json'), file);
  expect((await mcp(['list'])).servers).toEqual([]);
  for (const args of [['sync'], ['materialize', '.'], ['migrate-from-local']]) {
    expect(await attempt(args)).toMatchObject({ code: 1, stdout: expect.stringContaining('leads out of') });
  }
  expect((await mcp(['push', '.mcp.json'])).actions).toEqual({ private: 'pushed' });
});

test('the tools save, patch, import, page and delete', async () => {
  const { fullAgent, agent } = serverSandbox();
  const { ok, call } = await fullAgent();
  const { server } = await ok('mcp_servers_save', {
    name: 'web',
    transport: 'streamable-http',
    url: 'https://a.invalid',
  });
  expect(server).toMatchObject({ transport: 'http', tier: 'project', source_mode: 'server', approved: false });
  const patch = { name: 'web', description: 'Docs', expected_version: 1 };
  expect((await ok('mcp_servers_save', patch)).server).toMatchObject({ url: 'https://a.invalid', version: 2 });
  expect((await call('mcp_servers_save', patch)).error.code).toBe('VERSION_CONFLICT');
  expect((await call('mcp_servers_save', { name: 'x', transport: 'stdio' })).error.message).toMatch(/command/);

  const many = Array.from({ length: 300 }, (_, index) => [`s${index}`, { command: 'x'.repeat(200) }]);
  const imported = await ok('mcp_servers_import', { mcpServers: { ...Object.fromEntries(many), bad: {} } });
  expect(imported).toMatchObject({ imported: 300, errors: [{ name: 'bad' }] });
  expect(JSON.stringify(imported).length).toBeLessThan(32_000);
  const names = [];
  for (let offset = 0; offset !== undefined; ) {
    const page = await ok('mcp_servers_list', { offset, limit: 500, transport: 'stdio' });
    expect(JSON.stringify(page).length).toBeLessThan(32_000);
    names.push(...page.servers.map(({ name }) => name));
    offset = page.next_offset;
  }
  expect(names).toEqual(many.map(([name]) => name).sort());

  await ok('mcp_servers_delete', { server_id: server.id });
  expect((await call('mcp_servers_get', { server_id: server.id })).error.code).toBe('SERVER_NOT_FOUND');
  expect((await (await agent()).call('mcp_servers_list')).error.code).toBe('NOT_FOUND');
});

test('add refuses slips that would store a broken entry, without echoing a key', async () => {
  const { mcp, run } = serverSandbox();
  for (const [words, remedy] of [
    ['-e A=1 B=real-value -- server', 'its own --env'],
    ['--url docs.invalid/real-value', 'https://'],
    ['https://docs.invalid -e KEY=real-value', 'with --header'],
    ['-H Key:real-value -- server', 'with --env'],
  ]) {
    const { code, stderr } = await run(['mcp', 'add', 'slip', ...words.split(' ')]);
    expect([code, stderr.includes('real-value'), stderr]).toEqual([2, false, expect.stringContaining(remedy)]);
  }
  expect((await mcp(['list'])).servers).toEqual([]);
});

test('a pull by name says that the server is switched off', async () => {
  const { mcp, attempt } = serverSandbox();
  await mcp(['add', 'db', '--', 'db']);
  await mcp(['disable', 'db']);
  expect(await attempt(['pull', 'db'])).toMatchObject({ code: 1, stdout: expect.stringContaining('switched off') });
});

test('a list shows each change to the store, the project file and the approvals at once', async () => {
  const { mcp, file, fullAgent } = serverSandbox();
  const { ok } = await fullAgent();
  const listed = async () =>
    (await ok('mcp_servers_list', {})).servers.map(({ name, command, approved }) => `${name} ${command} ${approved}`);
  expect(await listed()).toEqual([]);
  await ok('mcp_servers_save', { name: 'a', command: 'one' });
  expect(await listed()).toEqual(['a one false']);
  await mcp(['approve', 'a']);
  writeServers(file, { b: { command: 'two' } });
  expect(await listed()).toEqual(['a one true', 'b two false']);
  await mcp(['remove', 'a']);
  expect(await listed()).toEqual(['b two false']);
  await ok('mcp_servers_save', { name: 'b', command: 'three' });
  expect(await listed()).toEqual(['b three false']);
  const many = Array.from({ length: 150 }, (_, index) => [`s${index}`, { command: 'x' }]);
  await ok('mcp_servers_import', { mcpServers: Object.fromEntries(many) });
  expect((await ok('mcp_servers_list', {})).total_count).toBe(151);
  expect((await mcp(['list', '--workspace', 'other'], { cwd: '/' })).servers).toEqual([]);
});

test("an import takes a whole .claude.json, with this project's entries and no other's", async () => {
  const { agent, project } = serverSandbox();
  const { ok } = await agent({ args: ['--profile', 'full'] });
  const holding = (name) => ({ mcpServers: { [name]: { command: name } } });
  const projects = { [project]: holding('here'), '/other': holding('there') };
  await ok('mcp_servers_import', { mcpServers: { numStartups: 1, ...holding('everywhere'), projects } });
  await ok('mcp_servers_import', holding('projects'));
  const { servers } = await ok('mcp_servers_list', {});
  expect(servers.map(({ name, tier }) => `${name} ${tier}`)).toEqual([
    'everywhere project',
    'here local',
    'projects project',
  ]);
});

test("an import keeps a project's entry apart from the user's, and reports Skillgesture's own", async () => {
  const { agent, project } = serverSandbox();
  const { ok } = await agent({ args: ['--profile', 'full'] });
  const skillgesture = { command: 'node', args: ['/opt/sg/skillgesture-shim.cjs'] };
  const projects = { [project]: { mcpServers: { gh: { command: 'here' } } } };
  const file = { mcpServers: { gh: { command: 'everywhere' }, skillgesture }, projects };
  const { errors } = await ok('mcp_servers_import', { mcpServers: file, scope: 'user' });
  expect(errors).toMatchObject([{ name: 'skillgesture' }]);
  await ok('mcp_servers_import', { mcpServers: { projects: {}, beside: { command: 'beside' } } });
  const { servers } = await ok('mcp_servers_list', { include_shadowed: true });
  expect(servers.map(({ name, tier }) => `${name} ${tier}`)).toEqual(['beside project', 'gh local', 'gh user']);
});
