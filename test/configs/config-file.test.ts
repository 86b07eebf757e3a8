import { chmodSync, lstatSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ConfigFile, editConfig } from '../../daemon/configs/config-file.ts';
import { readEntry } from '../../daemon/configs/read-entry.ts';
import { setUserServer, userConfig } from '../../daemon/configs/user-config.ts';
import { writeEntry } from '../../daemon/configs/write-entry.ts';
import { CONFIG_CLIENTS } from '../../protocol/server-entry.ts';
import { savedFile, scratchFolder } from './scratch.ts';

const NEW = { transport: 'stdio', command: 'new' };
const addNew = (path) => editConfig({ path }, (config) => config.set('new', NEW));

async function edited(name, text, change) {
  const path = savedFile(name, text);
  await editConfig({ path }, (config) => config.set('a', change(config.servers().entries.get('a'))));
  return readFileSync(path, 'utf8');
}

test.each([
  ['x.json', '{"servers":{"a":{"command":"a"}}}', 'vscode'],
  ['settings.json', '{"mcp":{"servers":{"a":{"command":"a"}}}}', 'vscode'],
  ['x.json', '{"mcp":{"a":{"type":"local","command":["a"]}}}', 'opencode'],
  ['x.json', '{"mcpServers":{"a":{"command":"${env:A}"}}}', 'cursor'],
  ['settings.json', '{"mcp":{"allowed":["a"]},"mcpServers":{"a":{"httpUrl":"u"}}}', 'gemini'],
  ['.mcp.json', '{"$schema":"s","a":{"command":"a"}}', 'claude-code'],
  ['.mcp.json', '{"mcpServers":{"//":"a note","a":{"command":"a"}}}', 'claude-code'],
  ['claude_desktop_config.json', '{"mcpServers":{"a":{"command":"a"}}}', 'claude-desktop'],
  ['.vscode/mcp.json', '{"mcpServers":{"a":{"command":"a"}}}', 'vscode'],
  ['.devin/mcp_config.json', '{"mcpServers":{"a":{"url":"u","transport":"http"}}}', 'windsurf'],
  ['.codeium/windsurf/mcp_config.json', '{"mcpServers":{"a":{"serverUrl":"u"}}}', 'windsurf'],
  ['x.toml', '[mcp_servers.a]\ncommand = "a"', 'codex'],
])('%s holding %s is told to be for %s', async (name, text, client) => {
  const config = await ConfigFile.read({ path: savedFile(name, text) });
  const { entries, refused } = config.servers();
  expect([config.client, [...entries.keys()], refused.size]).toEqual([client, ['a'], 0]);
});

test('a misspelt table of servers is named, and other JSON is not taken for servers', async () => {
  const servers = async (name, text) => (await ConfigFile.read({ path: savedFile(name, text) })).servers();
  const misspelt = await servers('.mcp.json', '{\n"mcp_servers": {"a": {"command": "a"}}}');
  expect([...misspelt.refused.values()]).toMatchObject([{ line: 2, message: expect.stringContaining('"mcpServers"') }]);
  expect((await servers('package.json', '{"name": "a", "bugs": {"url": "u"}}')).entries.size).toBe(0);
});

const PASSED = { transport: 'stdio', command: 'a', env: { T: '${T}' } };
const BEARER = { transport: 'http', url: 'u', headers: { Authorization: 'Bearer ${T}', K: '${K}' } };

test.each([
  ['claude-code', PASSED, { type: 'stdio', command: 'a', env: { T: '${T}' } }],
  ['cursor', BEARER, { url: 'u', headers: { Authorization: 'Bearer ${env:T}', K: '${env:K}' } }],
  ['windsurf', BEARER, { url: 'u', headers: { Authorization: 'Bearer ${env:T}', K: '${env:K}' } }],
  ['vscode', PASSED, { type: 'stdio', command: 'a', env: { T: '${env:T}' } }],
  ['gemini', PASSED, { command: 'a', env: { T: '${T}' } }],
  ['opencode', PASSED, { type: 'local', command: ['a'], environment: { T: '{env:T}' } }],
  ['codex', PASSED, { command: 'a', env_vars: ['T'] }],
  ['codex', BEARER, { url: 'u', bearer_token_env_var: 'T', env_http_headers: { K: 'K' } }],
])('%s gets references in its own words', (client, entry, native) => {
  expect(writeEntry(entry, client).native).toEqual(native);
  expect(writeEntry(readEntry(native, client), 'gemini').native).toEqual(writeEntry(entry, 'gemini').native);
});

test.each([
  ['codex', { ...PASSED, env: { A: '${B}' } }, '${B} in env A'],
  ['codex', { transport: 'sse', url: 'u' }, 'sse servers'],
  ['claude-desktop', PASSED, '${T} in env T'],
  ['cursor', { ...NEW, args: ['${A:-hunter2}'] }, '${A} with a default in args'],
  ['claude-code', { ...NEW, args: ['${input:key}'], origin: 'vscode' }, '${input:key} in args'],
  ['claude-code', { ...NEW, disabled: true, origin: 'codex' }, 'a server that is switched off'],
  ['gemini', { ...NEW, env: { P: 'pa$word' } }, 'the text of env P'],
])('%s reports what it cannot express', (client, entry, what) => {
  expect(() => writeEntry(entry, client)).toThrow(`cannot express ${what}`);
});

test('text that only looks like a variable stays text', () => {
  const native = { command: 'sh', args: ['-c', 'for f in *; do echo ${f}; done'] };
  const entry = readEntry(native, 'codex');
  expect(writeEntry(entry, 'codex').native).toEqual(native);
  expect(writeEntry(entry, 'opencode').native.command).toEqual(['sh', ...native.args]);
});

test("one client's keys are kept from a client that might reject them", () => {
  const entry = readEntry({ command: 'a', trust: true, timeout: 5 }, 'gemini');
  expect(writeEntry(entry, 'opencode')).toEqual({
    native: { type: 'local', command: ['a'], timeout: 5 },
    warnings: ['OpenCode has no use for "trust"'],
  });
});

test.each([
  ['.devin/mcp_config.json', 'url'],
  ['.codeium/windsurf/mcp_config.json', 'serverUrl'],
])("Windsurf's %s gets an address as %s", async (name, key) => {
  const text = await edited(name, '{"mcpServers":{"a":{"serverUrl":"old"}}}', (a) => ({ ...a, url: 'new' }));
  expect(JSON.parse(text).mcpServers.a).toEqual({ [key]: 'new' });
});

test('an edit keeps the comments and spelling inside the entry', async () => {
  const json = (last) =>
    `{"mcpServers": {"a": {\n "command": "$BIN", // mine\n "env": {"PORT": 80},\n "args": [\n  "x", // why\n  ${last}\n ]\n}}}`;
  expect(await edited('settings.json', json('"y"'), (a) => ({ ...a, args: ['x', 'z'] }))).toBe(json('"z"'));

  const toml = (more) =>
    `[mcp_servers.a]\ncommand = 'a' # mine\n${more[0]}\n[mcp_servers.a.env]\nA = '1' # why\n${more[1]}`;
  expect(await edited('c.toml', toml(['', '']), (a) => ({ ...a, args: ['x'], env: { A: '1', B: '2' } }))).toBe(
    toml(['args = ["x"]\n', 'B = "2"\n']),
  );
});

test.each([
  ['.mcp.json', '{\n"mcpServers": {\n"a": {"env": {"K": hunter2}}}}', /not valid JSON at line 3/],
  ['.mcp.json', '[]', /line 1: the top level is not an object/],
  ['.mcp.json', '{\n"mcpServers": ["hunter2"]}', /line 2: "mcpServers" must map/],
  ['.mcp.json', Buffer.from('{\n"a": "hunter2 é"}', 'latin1'), /not valid UTF-8 at line 2/],
  ['.mcp.json', '['.repeat(100_000), /nested too deeply/],
  ['config.toml', '[mcp_servers.a]\nK = hunter2\n', /not valid TOML at line 2/],
])('a broken %s is refused with its line, unquoted and untouched', async (name, text, message) => {
  const path = savedFile(name, text);
  const error = await addNew(path).catch((thrown) => thrown);
  expect(error.message).toMatch(message);
  expect(error.message).not.toContain('hunter2');
  expect(readFileSync(path)).toEqual(Buffer.from(text));
});

test('a link and a mode survive, and no other file is left', async () => {
  const real = savedFile('real.json', '{}');
  const link = join(dirname(real), '.mcp.json');
  chmodSync(real, 0o640);
  symlinkSync('real.json', link);
  await addNew(link);
  expect([lstatSync(link).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  expect(JSON.parse(readFileSync(real, 'utf8')).mcpServers.new.command).toBe('new');
  expect(readdirSync(dirname(real)).sort()).toEqual(['.mcp.json', 'real.json']);
});

test("another program's write between the read and the write survives", async () => {
  const path = savedFile('.claude.json', '{"numStartups": 1}');
  await editConfig({ path }, (config) => {
    if (config.file.text.includes('1')) writeFileSync(path, '{"numStartups": 2}');
    config.set('new', NEW, '/shop');
  });
  expect(JSON.parse(readFileSync(path, 'utf8'))).toEqual({
    numStartups: 2,
    projects: { '/shop': { mcpServers: { new: { type: 'stdio', command: 'new' } } } },
  });
});

test.each(CONFIG_CLIENTS)('one entry is added to and removed from a new user config of %s', async (client) => {
  const user = { homeDir: scratchFolder(), env: {} };
  const names = async () => [...(await ConfigFile.read(userConfig(client, user))).servers().entries.keys()];
  expect((await setUserServer(client, user, 'new', undefined)).changed).toBe(false);
  expect((await setUserServer(client, user, 'new', NEW)).changed).toBe(true);
  expect((await setUserServer(client, user, 'new', NEW)).changed).toBe(false);
  expect(await names()).toEqual(['new']);
  await setUserServer(client, user, 'new', undefined);
  expect(await names()).toEqual([]);
});
