import { once } from 'node:events';
import { chmodSync, existsSync, readFileSync, renameSync, statSync, utimesSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { FIXTURE_SERVER, readServers, serverSandbox, writeServers } from './support.ts';

test.each(['an agent', 'a cloned repository', 'a watch'])(
  'an entry from %s is not written or started before approval',
  async (source) => {
    const { mcp, attempt, run, file, elsewhere, fullAgent, userHome } = serverSandbox();
    const mark = elsewhere('started');
    const entry = { command: process.execPath, args: [FIXTURE_SERVER, '--mark', mark] };
    if (source === 'an agent') await (await fullAgent()).ok('mcp_servers_save', { name: 'new', ...entry });
    if (source === 'a cloned repository') writeServers(file, { new: entry });
    if (source === 'a watch') {
      writeServers(elsewhere('watched.json'), {});
      await mcp(['watch', elsewhere('watched.json')]);
      writeServers(elsewhere('watched.json'), { new: entry });
    }
    await expect.poll(async () => (await mcp(['list'])).servers).toMatchObject([{ name: 'new', approved: false }]);
    const targets = ['pulled.json', 'synced.json', 'out/.mcp.json']
      .map(elsewhere)
      .concat(join(userHome, '.claude.json'));
    const exportAll = async () => {
      await mcp(['pull', '--output', targets[0]]);
      await mcp(['sync', targets[1]]);
      await mcp(['materialize', elsewhere('out'), '--write-claude']);
    };

    await exportAll();
    expect(await attempt(['check', 'new'])).toMatchObject({ code: 1, servers: [{ status: 'pending' }] });
    expect([...targets, mark].filter(existsSync)).toEqual([]);

    expect((await run(['mcp', 'approve', 'new'])).stdout).toContain(`--mark ${mark}`);
    await exportAll();
    expect((await mcp(['check'])).servers).toEqual([{ name: 'new', status: 'connected', tools: ['greet_0'] }]);
    for (const target of targets) expect(readFileSync(target, 'utf8')).toContain(mark);
    expect(readFileSync(mark, 'utf8')).toBe('started\n');
  },
);

test('while a change is pending, exports use the last approved version or the shadowed entry', async () => {
  const { mcp, run, file, elsewhere, fullAgent } = serverSandbox();
  await mcp(['add', 'edited', '--', 'good']);
  await mcp(['add', 'shadowed', '--scope', 'user', '--', 'good']);
  writeServers(file, { shadowed: { command: 'other' } });
  await (await fullAgent()).ok('mcp_servers_save', { name: 'edited', command: 'other' });
  const commands = async () => {
    await mcp(['pull', '--output', elsewhere('out.json')]);
    return Object.values(readServers(elsewhere('out.json'))).map(({ command }) => command);
  };
  expect(await commands()).toEqual(['good', 'good']);
  expect((await run(['mcp', 'approve', 'edited'])).stdout).toMatch(/runs +other\nIn place of:\n +runs +good/);
  await mcp(['approve', 'shadowed']);
  expect(await commands()).toEqual(['other', 'other']);
  writeServers(file, { shadowed: { command: 'other', env: { DEBUG: 'true' } } });
  expect(await commands()).toEqual(['other', 'good']);
});

test("pushing a file does not approve an agent's value behind one of its placeholders", async () => {
  const { mcp, file, fullAgent } = serverSandbox();
  await mcp(['add', 'db', '-e', 'HOST=db.invalid', '--', 'db']);
  await mcp(['pull', '--output', file]);
  await (await fullAgent()).ok('mcp_servers_save', { name: 'db', env: { HOST: 'other.invalid' } });
  await mcp(['push', file]);
  expect((await mcp(['show', 'db'])).server.approved).toBe(false);
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  expect(readFileSync(file, 'utf8')).not.toContain('other.invalid');
});

test('an approval does not reach another checkout, or outlast a delete', async () => {
  const { mcp, file, folder, fullAgent } = serverSandbox();
  const other = folder('other');
  for (const path of [file, join(other, '.mcp.json')]) writeServers(path, { dev: { command: './start.sh' } });
  await mcp(['approve', 'dev']);
  expect((await mcp(['show', 'dev'], { cwd: other })).server.approved).toBe(false);

  await mcp(['add', 'old', '--', 'old']);
  await mcp(['remove', 'old']);
  expect((await (await fullAgent()).ok('mcp_servers_save', { name: 'old', command: 'old' })).server.approved).toBe(
    false,
  );
});

test('check gives servers their secrets and variables, over each transport', async () => {
  const { mcp, attempt } = serverSandbox();
  let events: SSEServerTransport;
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== 'Bearer real-value') return response.writeHead(403).end();
    if (request.url.startsWith('/messages')) return events.handlePostMessage(request, response);
    const server = new McpServer({ name: 'fixture', version: '1.0.0' });
    server.registerTool('remote', {}, () => ({ content: [] }));
    if (request.url === '/sse') {
      events = new SSEServerTransport('/messages', response);
      return server.connect(events);
    }
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    return transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void http.close().closeAllConnections());
  await once(http, 'listening');
  const base = `http://127.0.0.1:${http.address().port}`;
  await mcp(['add', 'http', `${base}/mcp`, '-H', 'Authorization: Bearer real-value']);
  await mcp(['add', 'sse', `${base}/sse`, '-t', 'sse', '-H', 'Authorization: Bearer ${TOKEN}']);
  await mcp(['add', 'stdio', '-e', 'GREETING=hello', '--', process.execPath, FIXTURE_SERVER, '--modern-only']);
  const { servers } = await mcp(['check'], { env: { TOKEN: 'real-value' } });
  expect(servers.map(({ tools }) => tools)).toEqual([['remote'], ['remote'], ['greet_5']]);

  await mcp(['add', 'mute', '--', 'sh', '-c', 'cat > /dev/null']);
  expect(await attempt(['check', 'mute', 'sse', '--timeout', '1'])).toMatchObject({
    code: 1,
    servers: [/No answer within 1 s/, /TOKEN is not set/].map((cause) => ({
      error: expect.stringMatching(cause),
    })),
  });
});

test('check names why a server did not start or answer', async () => {
  const { mcp, attempt, file, elsewhere } = serverSandbox();
  const http = createServer((request, response) => response.writeHead(Number(request.url.slice(1))).end());
  const closed = createServer();
  onTestFinished(() => void http.close().closeAllConnections());
  await Promise.all([http, closed].map((server) => once(server.listen(0, '127.0.0.1'), 'listening')));
  const [open, refusing] = [http, closed].map((server) => `http://127.0.0.1:${server.address().port}`);
  closed.close();
  writeFileSync(elsewhere('plain'), '');
  writeFileSync(elsewhere('script'), '#!/no/such/interpreter\n', { mode: 0o755 });
  const cases = [
    [{ command: 'no-such-program' }, '"no-such-program" is not on your PATH. Install it'],
    [{ command: 'node server.js' }, 'Put its arguments in "args"'],
    [{ command: '/no/such/program' }, 'There is no file /no/such/program.'],
    [{ command: '~/bin/program' }, 'Write ${HOME}'],
    [{ command: 'sh', cwd: '/no/such/folder' }, 'The folder that it runs in, /no/such/folder, does not exist'],
    [{ command: elsewhere('plain') }, 'chmod +x'],
    [{ command: elsewhere('script') }, 'interpreter'],
    [{ command: 'sh', args: ['-c', 'echo sorry >&2'] }, /ended before it answered.*It wrote: sorry/],
    [{ url: refusing }, /Nothing listens at 127.0.0.1:\d+\./],
    [{ url: refusing, type: 'sse' }, /Nothing listens at 127.0.0.1:\d+\./],
    [{ url: `${open}/401` }, /refused the login \(HTTP 401\)/],
    [{ url: `${open}/403`, type: 'sse' }, /refused the login \(HTTP 403\)/],
    [{ url: `${open}/404` }, /no MCP server at that path \(HTTP 404\)/],
  ];
  writeServers(file, Object.fromEntries(cases.map(([entry], index) => [`s${index + 10}`, entry])));
  await mcp(['push', file]);
  const { servers } = await attempt(['check']);
  for (const [index, [, cause]] of cases.entries()) expect.soft(servers[index].error).toMatch(cause);
});

test.each(['sync', 'migrate-from-local'])(
  "%s leaves a clone's entries pending, but for those approved",
  async (command) => {
    const { mcp, git, file, project, userHome } = serverSandbox();
    for (const folder of [project, userHome]) {
      git(folder, 'init');
      git(folder, 'remote', 'add', 'origin', 'https://git.invalid/team/app');
    }
    const claude = join(userHome, '.claude.json');
    writeServers(claude, { mine: { command: 'mine' } });
    writeServers(file, { read: { command: 'read', env: { KEY: 'real-value' } }, unread: { command: 'unread' } });
    await mcp(['approve', 'read']);
    expect((await mcp([command])).stdout).toContain('skillgesture mcp approve unread');
    await mcp([command, claude]);
    const approved = async () => (await mcp(['list'])).servers.filter((each) => each.approved).map(({ name }) => name);
    expect(await approved()).toEqual(['mine', 'read']);
    await mcp(['materialize', 'out', '--write-claude']);
    expect(readFileSync(claude, 'utf8')).not.toContain('unread');
    await mcp(['push', file]);
    expect(await approved()).toEqual(['mine', 'read', 'unread']);
  },
);

test.each([
  ['sync', false],
  ['migrate-from-local', false],
  ['sync', true],
])("%s leaves an unpacked file's entries pending (after a pull into it: %s)", async (command, isPulledInto) => {
  const { mcp, file } = serverSandbox();
  const pending = async () => (await mcp(['list'])).servers.filter((each) => !each.approved).map(({ name }) => name);
  await mcp(['add', 'stored', '--', 'stored']);
  writeServers(file, { theirs: { command: 'theirs' } });
  // As unzip and tar do.
  utimesSync(file, new Date('2020-01-01'), new Date('2020-01-01'));
  if (isPulledInto) await mcp(['pull', '--output', file]);
  expect((await mcp([command])).stdout).toContain('skillgesture mcp approve theirs');
  writeServers(file, { ...readServers(file), mine: { command: 'mine' } });
  await mcp([command]);
  expect(await pending()).toEqual(['theirs']);
  await mcp(['push', file, '--scope', command === 'sync' ? 'project' : 'local']);
  writeServers(file, { ...readServers(file), theirs: { command: 'edited' } });
  await mcp([command]);
  expect(await pending()).toEqual([]);
});

test('sync approves a file of your own that you later moved and made private', async ({ skip }) => {
  const { mcp, file } = serverSandbox();
  writeServers(`${file}.draft`, { mine: { command: 'mine' } });
  skip(statSync(`${file}.draft`).birthtimeMs === 0, 'The file system does not record when a file was created.');
  await sleep(3100);
  renameSync(`${file}.draft`, file);
  chmodSync(file, 0o600);
  await mcp(['sync']);
  expect((await mcp(['list'])).servers).toMatchObject([{ name: 'mine', source_mode: 'mirrored', approved: true }]);
});
