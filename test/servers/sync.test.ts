import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readServers, serverSandbox, writeServers } from './support.ts';

const run = (command) => ({ command });
const commandsIn = (file) => Object.values(readServers(file)).map(({ command }) => command);

test('one-sided changes flow, and a conflict keeps both sides until it is settled', async () => {
  const { mcp, attempt, file, revealed } = serverSandbox();
  for (const name of ['a', 'b', 'c']) await mcp(['add', name, '--', 'first']);
  await mcp(['sync', file]);
  writeServers(file, { a: run('disk'), b: run('first'), c: run('disk'), d: run('disk') });
  for (const name of ['b', 'c']) await mcp(['add', name, '--', 'registry']);

  const expected = { code: 1, actions: { a: 'pushed', b: 'pulled', c: 'conflict', d: 'pushed' } };
  expect(await attempt(['sync', file, '--dry-run'])).toMatchObject(expected);
  expect([commandsIn(file)[1], (await revealed('a')).command]).toEqual(['first', 'first']);
  expect(await attempt(['sync', file])).toMatchObject(expected);
  expect(commandsIn(file)).toEqual(['disk', 'registry', 'disk', 'disk']);
  expect(await revealed('a')).toMatchObject({ command: 'disk', source_mode: 'server' });

  await mcp(['sync', file, '--prefer', 'registry']);
  expect(commandsIn(file)[2]).toBe('registry');
  expect(new Set(Object.values((await mcp(['sync', file])).actions))).toEqual(new Set(['unchanged']));
  await mcp(['undo', file]);
  expect(commandsIn(file)[2]).toBe('disk');
});

test('--auto-push and --auto-pull each allow one direction', async () => {
  const { mcp, file } = serverSandbox();
  await mcp(['add', 'stored', '--', 'a']);
  writeServers(file, { written: run('b') });
  expect((await mcp(['sync', '--auto-pull', '--dry-run'])).actions).toEqual({ stored: 'pulled', written: 'held' });
  expect((await mcp(['sync', '--auto-push'])).actions).toEqual({ stored: 'held', written: 'pushed' });
});

test('deletions flow only with --prune, and never from an emptied file or a malformed entry', async () => {
  const { mcp, attempt, file } = serverSandbox();
  writeServers(file, { a: run('a'), b: run('b'), c: run('c') });
  await mcp(['push', file]);
  writeFileSync(file, '');
  await mcp(['push', file, '--prune']);
  await mcp(['sync', file, '--prune']);
  expect(commandsIn(file)).toEqual(['a', 'b', 'c']);

  await mcp(['remove', 'a', '--scope', 'project']);
  writeServers(file, { a: run('a'), c: {} });
  expect((await attempt(['push', file, '--dry-run'])).actions).toEqual({ a: 'pushed', b: 'held', c: 'failed' });
  expect((await attempt(['sync', file, '--dry-run'])).actions).toEqual({ a: 'held', b: 'pulled', c: 'failed' });
  expect((await attempt(['sync', file, '--prune'])).actions).toEqual({ a: 'removed', b: 'deleted', c: 'failed' });
  expect((await mcp(['list'])).servers.map(({ name }) => name)).toEqual(['c']);
});

test("an operator's override stands against later pushes", async () => {
  const { mcp, file, revealed } = serverSandbox();
  writeServers(file, { db: run('one') });
  await mcp(['push', file]);
  await mcp(['add', 'db', '--', 'override']);
  writeServers(file, { db: run('two') });
  expect((await mcp(['push', file])).stdout).toContain('shadowed');
  expect((await revealed('db')).command).toBe('override');
  await mcp(['pull', '--output', file]);
  expect(commandsIn(file)).toEqual(['override']);
});

test('pull and materialize never write over a local edit or a foreign entry', async () => {
  const { mcp, attempt, file } = serverSandbox();
  writeServers(file, { clash: run('mine'), foreign: run('mine') });
  for (const name of ['clash', 'edited']) await mcp(['add', name, '--', 'theirs']);
  expect((await attempt(['materialize', '.'])).actions).toEqual({ clash: 'conflict', edited: 'pulled' });
  writeServers(file, { ...readServers(file), edited: run('mine') });
  await attempt(['materialize', '.', '--prune']);
  expect(commandsIn(file)).toEqual(['mine', 'mine', 'mine']);
});

test("--write-claude puts each scope in its place, and survives Claude Code's own rewrites", async () => {
  const { mcp, userHome, project } = serverSandbox();
  const claude = join(userHome, '.claude.json');
  writeFileSync(claude, '{ "numStartups": 1, "big": 9007199254740993 }');
  for (const scope of ['local', 'project', 'user', 'global']) {
    await mcp(['add', scope, '--scope', scope, '-e', 'KEY=real-value', '--', 'a']);
  }
  await mcp(['materialize', 'out', '--write-claude']);
  const written = JSON.parse(readFileSync(claude, 'utf8'));
  expect(Object.keys(written.projects[project].mcpServers)).toEqual(['local', 'project']);
  expect(Object.keys(written.mcpServers)).toEqual(['global', 'user']);
  expect([written.mcpServers.user.env.KEY, statSync(claude).mode & 0o777]).toEqual(['real-value', 0o600]);
  expect(readFileSync(claude, 'utf8')).toContain('9007199254740993');
  expect(readFileSync(join(project, 'out/.mcp.json'), 'utf8')).not.toContain('real-value');

  // The client saves a copy that it read before one entry was there.
  writeFileSync(claude, JSON.stringify({ ...written, numStartups: 2, mcpServers: { user: written.mcpServers.user } }));
  expect((await mcp(['push', '--user-config'])).stdout).toContain('It is gone from the file');
  expect((await mcp(['materialize', 'out', '--write-claude'])).stdout).toContain('is put back');
  expect(JSON.parse(readFileSync(claude, 'utf8'))).toEqual({ ...written, numStartups: 2 });
});

test("migrate-from-local takes this project's entries and the user's, from CLAUDE_CONFIG_DIR", async () => {
  const { mcp, file, folder, project } = serverSandbox();
  const projects = { [project]: { mcpServers: { private: run('a') } }, '/other': { mcpServers: { other: run('a') } } };
  const env = {
    CLAUDE_CONFIG_DIR: folder('claude', {
      '.claude.json': JSON.stringify({ mcpServers: { mine: run('a') }, projects }),
    }),
  };
  writeServers(file, { shared: run('a') });
  const tiers = async (...args) => {
    await mcp(['migrate-from-local', ...args], { env });
    const { servers } = await mcp(['list', ...args.slice(0, 2)]);
    return servers.map(({ name, tier, source_mode }) => `${name} ${tier} ${source_mode}`);
  };
  expect(await tiers()).toEqual(['mine user mirrored', 'private local mirrored', 'shared local mirrored']);
  expect(await tiers('--workspace', 'team', '--scope', 'project')).toEqual(
    ['mine', 'private', 'shared'].map((name) => `${name} project mirrored`),
  );
});

test.each(['migrate-from-local', 'push', 'sync'])(
  "%s leaves out Skillgesture's own entry, and says so",
  async (command) => {
    const { mcp, userHome } = serverSandbox();
    const claude = join(userHome, '.claude.json');
    const skillgesture = {
      command: '/usr/bin/node',
      args: ['/opt/sg/skillgesture-shim.cjs', '--client', 'claude-code'],
    };
    writeServers(claude, { mine: run('a'), skillgesture });
    expect((await mcp([command, claude])).stdout).toContain('so it is not stored');
    expect((await mcp(['list'])).servers.map(({ name }) => name)).toEqual(['mine']);
    await mcp(['add', 'skillgesture', '--scope', 'user', '--', 'another']);
    await mcp(['sync', claude, '--prefer', 'registry']);
    await mcp(['remove', 'skillgesture']);
    await mcp(['sync', claude, '--prune']);
    expect(readServers(claude).skillgesture).toEqual(skillgesture);
  },
);

test("a client's own keys survive a trip through another client", async () => {
  const { mcp, attempt, elsewhere, project } = serverSandbox();
  const toml = (url) =>
    `# mine\n[mcp_servers.rain]\nurl = "${url}"\nbearer_token_env_var = "RAIN"\nstartup_timeout_sec = 40 # slow\n`;
  writeFileSync(elsewhere('config.toml'), toml('https://a.invalid'));
  await mcp(['push', elsewhere('config.toml')]);
  await mcp(['sync', '--client', 'cursor']);
  const cursor = join(project, '.cursor/mcp.json');
  const headers = { Authorization: 'Bearer ${env:RAIN}' };
  expect(readServers(cursor)).toEqual({ rain: { url: 'https://a.invalid', headers } });
  writeServers(cursor, { rain: { url: 'https://b.invalid', headers } });
  await mcp(['sync', cursor]);
  await mcp(['add', 'keyed', '-e', 'KEY=real-value', '--', 'a']);
  const result = await attempt(['sync', elsewhere('config.toml')]);
  expect(result).toMatchObject({ code: 1, actions: { keyed: 'failed', rain: 'pulled' } });
  expect(result.stdout).toContain('Codex cannot express ${KEYED_KEY}');
  expect(readFileSync(elsewhere('config.toml'), 'utf8')).toBe(toml('https://b.invalid'));
});

test('a watch lasts across a restart, and ends with unwatch', async () => {
  const { mcp, attempt, elsewhere, killDaemons, cli } = serverSandbox();
  const file = elsewhere('watched.json');
  writeServers(file, { db: run('one') });
  await mcp(['watch', file]);
  await killDaemons();
  writeServers(file, { db: run('two') });
  await expect.poll(async () => (await mcp(['show', 'db'])).server).toMatchObject({ command: 'two', approved: false });
  await mcp(['push', file]);
  expect((await mcp(['show', 'db'])).server.approved).toBe(true);
  await mcp(['unwatch', file]);
  expect((await cli(['status'])).watches.filter(({ kind }) => kind === 'mcp')).toEqual([]);
  expect((await attempt(['unwatch', file])).code).toBe(1);
});

test("OpenCode's bare switch is no error, no deletion, and is not overwritten", async () => {
  const { mcp, elsewhere } = serverSandbox();
  const file = elsewhere('opencode.json');
  const local = { type: 'local', command: ['run'] };
  writeFileSync(file, JSON.stringify({ mcp: { a: local, b: local } }));
  await mcp(['push', file]);
  const text = JSON.stringify({ mcp: { a: { enabled: false }, b: local, theirs: { enabled: true } } });
  writeFileSync(file, text);
  expect((await mcp(['push', file, '--prune'])).actions).toEqual({ b: 'unchanged' });
  expect((await mcp(['sync', file, '--prune'])).actions).toEqual({ a: 'held', b: 'unchanged' });
  expect(readFileSync(file, 'utf8')).toBe(text);
  expect((await mcp(['list'])).servers.map(({ name }) => name)).toEqual(['a', 'b']);
});
