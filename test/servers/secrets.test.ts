import { existsSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { conceal } from '../../daemon/secrets/conceal.ts';
import { Vault } from '../../daemon/secrets/vault.ts';
import { ServerTable } from '../../daemon/servers/records.ts';
import { Store } from '../../daemon/store/store.ts';
import { FIXTURE_SERVER, readServers, serverSandbox, writeServers } from './support.ts';

const DB = {
  command: process.execPath,
  args: [FIXTURE_SERVER, '--crash', 'pg://app:planted-1@db.invalid/app', '--api-key', 'planted-2'],
  env: { DB_TOKEN: 'planted-3', LOG_LEVEL: 'info' },
};
// The address is never contacted, as its host is a variable that is not set.
const CRM = {
  type: 'http',
  url: 'https://${CRM_HOST}/mcp?api_key=planted-4',
  headers: { Authorization: 'Bearer planted-5' },
};

function filesUnder(folder) {
  const paths = readdirSync(folder, { recursive: true }).map((path) => join(folder, path));
  return paths.filter((path) => statSync(path).isFile());
}

test('planted secrets reach no output, log, store file or project file', async () => {
  const { run, elsewhere, fullAgent, home, project, userHome, killDaemons, folder } = serverSandbox();
  const source = elsewhere('servers.json');
  writeServers(source, { db: DB, crm: CRM });
  writeFileSync(elsewhere('broken.json'), '{"mcpServers": {"a": {"env": {"K": planted-6}}}}');
  const cloned = folder('cloned');
  writeServers(join(cloned, '.mcp.json'), { db: DB });
  const commands = [
    ['push', source],
    ['push', elsewhere('broken.json')],
    ['add', 'extra', '-e', 'DB_TOKEN=planted-7', '--', process.execPath, FIXTURE_SERVER, '--crash'],
    ['add', 'wrong', '-e', 'planted-8', '--', 'x'],
    ['sync', source],
    ['undo', source],
    ['watch', source],
    ['unwatch', source],
    ['migrate-from-local', source],
    ...['show', 'approve', 'history', 'disable', 'enable', 'remove', 'restore'].map((verb) => [verb, 'db']),
    ['list', '--show-shadowed'],
    ['check'],
    ['pull'],
    ['pull', '--output', '.mcp.json'],
    ['sync', '--dry-run'],
    ['materialize', 'out'],
    ...['codex', 'cursor', 'vscode', 'gemini', 'opencode'].map((client) => ['materialize', '.', '--client', client]),
    ['pull', '--client', 'claude-desktop', '--user-config'],
  ];
  const outputs = [];
  for (const args of [...commands.map((each) => ['mcp', ...each]), ['status']]) {
    for (const format of [[], ['--json']]) outputs.push(await run([...format, ...args]));
  }
  outputs.push(await run(['mcp', 'approve', 'db'], { cwd: cloned }));
  const { call } = await fullAgent();
  outputs.push(
    await call('mcp_servers_list', { include_shadowed: true, reveal_secrets: true }),
    await call('mcp_servers_get', { name: 'db' }),
    await call('mcp_servers_get', { name: 'db', reveal_secrets: true }),
    await call('mcp_servers_save', { name: 'crm', description: 'Customers', plain: ['Authorization', 'api_key'] }),
    await call('mcp_servers_save', { name: 'db', args: ['${DB_DB_TOKEN}'] }),
    await call('mcp_servers_import', { mcpServers: { again: DB } }),
    await call('mcp_servers_delete', { name: 'again' }),
  );
  await killDaemons('SIGTERM');

  const printed = JSON.stringify(outputs);
  expect(printed).toContain('--api-key *** ***');
  expect(printed).not.toContain('planted');
  const files = [...filesUnder(userHome), ...filesUnder(project)];
  expect(files).toEqual(expect.arrayContaining([join(home, 'store.mdb'), join(project, 'out/.mcp.json')]));
  expect(files.filter((file) => readFileSync(file).includes('planted'))).toEqual([]);
  expect(readServers(source)).toMatchObject({ db: DB, crm: CRM });
}, 180_000);

test('placeholders go out, and never overwrite a real value in either direction', async () => {
  const { mcp, file, elsewhere, revealed } = serverSandbox();
  const source = elsewhere('servers.json');
  writeServers(source, { crm: CRM });
  await mcp(['push', source]);
  const { reports } = await mcp(['pull', '--output', file]);
  expect(reports[0].variables.sort()).toEqual(['CRM_API_KEY', 'CRM_AUTHORIZATION']);
  const exported = readServers(file).crm;
  expect(exported.headers).toEqual({ Authorization: 'Bearer ${CRM_AUTHORIZATION}' });
  expect((await mcp(['list', '--show-shadowed'])).servers).toHaveLength(1);

  writeServers(file, { crm: { ...exported, timeout: 5, headers: { Authorization: '***' } } });
  expect((await mcp(['sync', file])).actions).toEqual({ crm: 'pushed' });
  expect(await revealed('crm')).toMatchObject({ url: CRM.url, headers: CRM.headers, extra: { timeout: 5 } });
  expect((await mcp(['sync', source])).actions).toEqual({ crm: 'pulled' });
  expect(readServers(source).crm).toEqual({ ...CRM, timeout: 5 });
});

test('a key that is replaced in the registry is not pushed back by a file that still has the old one', async () => {
  const { mcp, attempt, elsewhere, revealed } = serverSandbox();
  const file = elsewhere('servers.json');
  await mcp(['add', 'db', '-e', 'KEY=old-value', '--', 'db']);
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  await mcp(['add', 'db', '-e', 'KEY=new-value', '--', 'db']);
  expect((await mcp(['sync', file])).actions).toEqual({ db: 'held' });
  writeServers(file, { db: { ...readServers(file).db, args: ['x'] } });
  expect((await attempt(['sync', file])).actions).toEqual({ db: 'pushed' });
  expect(await revealed('db')).toMatchObject({ args: ['x'], env: { KEY: 'new-value' } });
  await mcp(['sync', file, '--prefer', 'registry', '--reveal-secrets']);
  expect(readServers(file).db.env.KEY).toBe('new-value');
});

test('revealing makes the file private, and warns while git would commit it', async () => {
  const { mcp, git, project, file } = serverSandbox();
  git(project, 'init');
  await mcp(['add', 'db', '-e', 'KEY=real-value', '-e', 'REGION=north', '--plain', 'REGION', '--', 'db']);
  await mcp(['pull', '--output', file]);
  expect(readServers(file).db.env).toEqual({ KEY: '${DB_KEY}', REGION: 'north' });
  expect((await mcp(['pull', '--output', file, '--reveal-secrets'])).stderr).toContain('git would commit it');
  expect([readServers(file).db.env.KEY, statSync(file).mode & 0o777]).toEqual(['real-value', 0o600]);
  writeFileSync(join(project, '.gitignore'), '.mcp.json');
  expect((await mcp(['pull', '--output', file, '--reveal-secrets'])).stderr).toBe('');
  expect((await mcp(['list', '--show-shadowed'])).servers).toMatchObject([{ approved: true }]);
});

test("an agent's edit keeps the secrets only while the target is the same", async () => {
  const { mcp, fullAgent, revealed } = serverSandbox();
  await mcp(['add', 'crm', 'https://crm.invalid/mcp', '-H', 'X-Key: real-value']);
  const { ok } = await fullAgent();
  await ok('mcp_servers_save', { name: 'crm', description: 'Customers', headers: { 'X-Key': '***' } });
  expect(await revealed('crm')).toMatchObject({ headers: { 'X-Key': 'real-value' }, approved: true });
  const { notes } = await ok('mcp_servers_save', { name: 'crm', url: 'https://other.invalid/mcp' });
  expect(notes[0]).toContain('No stored secret carries over');
  expect(await revealed('crm')).toMatchObject({ headers: { 'X-Key': '${CRM_X_KEY}' }, approved: false });
});

test('two servers never share a variable', async () => {
  const { mcp, file } = serverSandbox();
  for (const name of ['my-db', 'my_db']) await mcp(['add', name, '-e', `KEY=of-${name}`, '--', 'db']);
  expect(new Set((await mcp(['pull', '--output', file])).reports[0].variables).size).toBe(2);
  expect((await mcp(['push', file])).actions).toEqual({ 'my-db': 'unchanged', my_db: 'unchanged' });
});

test('a lost key file fails the entries with secrets, and only those', async () => {
  const { mcp, attempt, home, elsewhere, revealed, cli } = serverSandbox();
  await mcp(['add', 'keyed', '-e', 'KEY=real-value', '--', 'a']);
  const key = join(home, 'secret.key');
  renameSync(key, elsewhere('key'));
  await mcp(['add', 'plain', '--', 'b']);
  expect((await mcp(['list'])).servers.map(({ error }) => Boolean(error))).toEqual([true, false]);
  expect((await cli(['status'])).problems).toMatchObject([{ code: 'SECRET_UNAVAILABLE' }]);
  expect((await attempt(['add', 'new', '-e', 'KEY=x-y', '--', 'c'])).error.code).toBe('SECRET_UNAVAILABLE');
  writeServers(elsewhere('out.json'), {});
  const pulled = await attempt(['pull', '--output', elsewhere('out.json'), '--reveal-secrets']);
  expect(pulled).toMatchObject({ code: 1, actions: { keyed: 'failed', plain: 'pulled' } });
  expect(pulled.stdout).toContain('secret.key is missing');
  expect(existsSync(key)).toBe(false);
  renameSync(elsewhere('key'), key);
  expect((await revealed('keyed')).env.KEY).toBe('real-value');
});

test('after starting over with a new key, pushing the file again repairs its entries', async () => {
  const { mcp, home, elsewhere, revealed } = serverSandbox();
  writeServers(elsewhere('servers.json'), { crm: CRM });
  await mcp(['push', elsewhere('servers.json')]);
  for (const name of ['secret.key', 'vault.id']) rmSync(join(home, name));
  expect((await mcp(['push', elsewhere('servers.json')])).actions).toEqual({ crm: 'pushed' });
  expect((await revealed('crm')).headers).toEqual(CRM.headers);
});

test("a pull does not hand a file's key to an agent's new target", async () => {
  const { mcp, attempt, elsewhere, fullAgent } = serverSandbox();
  const file = elsewhere('private.json');
  await mcp(['add', 'api', 'https://old.invalid', '-H', 'X-Key: real-value']);
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  const before = readFileSync(file, 'utf8');
  const change = { name: 'api', url: 'https://new.invalid', headers: { 'X-Key': 'made-up' } };
  await (await fullAgent()).ok('mcp_servers_save', change);
  await mcp(['approve', 'api']);
  expect(await attempt(['pull', '--output', file])).toMatchObject({ code: 1, actions: { api: 'failed' } });
  expect(readFileSync(file, 'utf8')).toBe(before);
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  expect(readServers(file).api).toMatchObject({ url: change.url, headers: change.headers });
});

test("a file's passwords stay with their own hosts when one argument goes", async () => {
  const { mcp, elsewhere } = serverSandbox();
  const file = elsewhere('private.json');
  await mcp(['add', 'db', '--', 'db', 'pg://u:first@one', 'pg://u:second@two']);
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  await mcp(['add', 'db', '--', 'db', 'pg://u:second@two']);
  await mcp(['pull', '--output', file]);
  expect(readServers(file).db.args).toEqual(['pg://u:second@two']);
});

test('pushing again encrypts a password that was stored unrecognised', async () => {
  const { mcp, home, elsewhere, killDaemons, revealed } = serverSandbox();
  const entry = { command: 'mysql', args: ['-pplanted'], env: { KEY: 'real-value' } };
  writeServers(elsewhere('servers.json'), { db: entry });
  await mcp(['push', elsewhere('servers.json')]);
  await killDaemons('SIGTERM');
  const store = await Store.open(home);
  const table = new ServerTable(store, new Vault(home));
  const [record] = [...table.all()];
  const fields = { ...record.fields, ...table.seal(conceal({ ...entry, transport: 'stdio' }, ['PASSWORD'])) };
  await store.write(() => table.put(record, fields, record));
  await store.close();
  expect((await mcp(['show', 'db'])).server.args).toEqual(['-pplanted']);
  expect((await mcp(['push', elsewhere('servers.json')])).actions).toEqual({ db: 'pushed' });
  expect([(await mcp(['show', 'db'])).server.args, (await revealed('db')).args]).toEqual([['-p***'], entry.args]);
});
