import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

const SKILL = { groupId: 'default', id: 'probe', name: 'Probe', global: true };
const upsert = (data) => ({ action: 'skill.upsert', data: { ...SKILL, ...data } });
const resources = (...paths) => upsert({ resources: paths.map((path) => ({ path, content: 'x' })) });

test('bad arguments get a coded error that names the field, and store nothing', async () => {
  const agent = await sandbox().agent();
  for (const [tool, input, code, says] of [
    ['skill_tree', { sessionId: 'abc' }, 'INVALID_INPUT', 'sessionId'],
    ['skill_tree', { colour: 'red' }, 'INVALID_INPUT', 'colour'],
    ['skill_tree', { cursor: 'not a cursor' }, 'INVALID_INPUT', 'cursor'],
    ['skill_tree', { groupId: 'none' }, 'GROUP_NOT_FOUND', 'none'],
    ['skill_read', {}, 'INVALID_INPUT', 'ref'],
    ['skill_read', { ref: 7 }, 'INVALID_INPUT', 'ref'],
    ['skill_read', { ref: '../../etc/passwd' }, 'SKILL_NOT_FOUND', 'passwd'],
    ['skill_read', { ref: 'x'.repeat(600) }, 'SKILL_NOT_FOUND', 'no skill'],
    ['skills_list', { limit: 501 }, 'INVALID_INPUT', 'limit'],
    ['skills_save', { name: 'x' }, 'NOT_FOUND', 'cc profile'],
    ['skill_manage', { action: 'daemon.stop' }, 'INVALID_INPUT', 'action'],
    ['skill_manage', { action: 'session.list', data: [] }, 'INVALID_INPUT', 'data'],
    ['skill_manage', upsert({ id: 'Not A Slug' }), 'INVALID_INPUT', 'id'],
    ['skill_manage', upsert({ name: undefined }), 'INVALID_INPUT', 'name'],
    ['skill_manage', upsert({ groupId: 'none' }), 'GROUP_NOT_FOUND', 'none'],
    ['skill_manage', upsert({ enabled: 'yes' }), 'INVALID_INPUT', 'enabled'],
    ['skill_manage', upsert({ markdown: 'a\0b' }), 'INVALID_INPUT', 'NUL'],
    ['skill_manage', upsert({ markdown: 'x'.repeat(2 ** 20 + 1) }), 'LIMIT_EXCEEDED', '1 MiB'],
    [
      'skill_manage',
      upsert({ resources: [{ path: 'a', content: '%%%', encoding: 'base64' }] }),
      'INVALID_INPUT',
      'base64',
    ],
    ...['../out', '/etc/out', 'a/../../out', 'a\\b', 'a//b', '', 'SKILL.md'].map((path) => [
      'skill_manage',
      resources(path),
      'INVALID_INPUT',
      '',
    ]),
    ['skill_manage', resources('twice', 'twice'), 'INVALID_INPUT', 'twice'],
    ['skill_manage', resources('both', 'both/file'), 'INVALID_INPUT', 'both'],
    ['skill_manage', resources(...Array.from({ length: 2000 }, (_, at) => `f${at}`)), 'LIMIT_EXCEEDED', 'files'],
  ]) {
    const { error } = await agent.call(tool, input);
    expect(error, JSON.stringify(input).slice(0, 200)).toMatchObject({ code, message: expect.stringContaining(says) });
  }
  expect(await agent.ok('skill_tree')).toMatchObject({ catalogRevision: 0, groups: [] });
});

test('objects, arrays, numbers and booleans may arrive as JSON strings, and absent fields as null', async () => {
  const agent = await sandbox().agent();
  const data = {
    ...SKILL,
    global: 'true',
    markdown: '42',
    resources: JSON.stringify([{ path: 'a', content: '{"kept":"as text"}' }]),
  };
  await agent.ok('skill_manage', { action: 'skill.upsert', data: JSON.stringify(data) });
  expect((await agent.ok('skill_read', { ref: 'probe', subskillId: null, maxChars: '1' })).markdown).toBe('4');
  expect((await agent.ok('skill_read', { ref: 'probe', resourcePath: 'a' })).resource.content).toBe(
    '{"kept":"as text"}',
  );
  await agent.manage('node.setEnabled', {
    ref: JSON.stringify({ groupId: 'default', skillId: 'probe' }),
    enabled: 'false',
  });
  expect((await agent.ok('skills_list', { limit: '5' })).skills).toEqual([]);
});

test('an oversized message is answered, and the connection goes on', async () => {
  const agent = await sandbox().agent();
  const { error } = await agent.call('skill_manage', upsert({ markdown: 'x'.repeat(11 * 2 ** 20) }));
  expect(error).toMatchObject({ code: 'LIMIT_EXCEEDED', message: expect.stringContaining('10 MiB') });
  await agent.ok('skill_manage', upsert({}));
});

test('broken lines are answered, and harm neither this agent nor another', async () => {
  const box = sandbox();
  const other = await box.agent();
  const shim = box.start('skillgesture-shim.cjs');
  for (const [line, code] of [
    ['{"jsonrpc": "2.0", "id": 1, "meth', -32700],
    ['[]', -32600],
    ['null', -32600],
    ['{"id": 2, "method": "ping"}', -32600],
    ['{"jsonrpc": "2.0", "id": 3, "method": "ping", "params": 4}', -32600],
    ['{"jsonrpc": "2.0", "id": 4, "method": "ping", "extra": true}', -32600],
    ['{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": {"_meta": 1}}', -32600],
    ['{"jsonrpc": "2.0", "id": 6, "method": "no/such"}', -32601],
  ]) {
    shim.send(line);
    expect((await shim.next()).error.code, line).toBe(code);
  }
  shim.send('\r');
  shim.send('{"jsonrpc": "2.0", "id": "last", "method": "ping"}\r');
  expect(await shim.next()).toMatchObject({ id: 'last', result: {} });
  await other.ok('skill_tree');
});

test('a connection without a proper hello is refused', async () => {
  const box = sandbox();
  const { pid } = await box.cli(['start']);
  for (const hello of ['GET / HTTP/1.1\r\n\r\n', '{}\n', 'x'.repeat(100_000)]) {
    const socket = connect(join(box.home, 'daemon.sock')).on('error', () => {});
    socket.write(hello);
    expect(JSON.parse((await once(socket, 'data'))[0])).toMatchObject({
      status: 'refused',
      error: { code: 'INVALID_INPUT' },
    });
    socket.destroy();
  }
  expect((await box.cli(['status'])).pid).toBe(pid);
});

test('text from a skill cannot send control codes to the terminal', async () => {
  const box = sandbox();
  const hostile = 'a\x1b]0;title\x07\x9b2J\rb\u202e';
  await (await box.agent()).manage('skill.upsert', { ...SKILL, description: hostile, markdown: hostile });
  for (const args of [['list'], ['show', 'probe'], ['show', 'probe', '--json']]) {
    const { stdout } = await box.run(['skills', ...args]);
    expect(stdout).toContain('title');
    expect(stdout).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  }
});

test('JSON that is nested deeper than the stack is answered wherever it stands, and the daemon goes on', async () => {
  const box = sandbox();
  const { pid } = await box.cli(['start']);
  const deep = `{"a":${'['.repeat(200_000)}${']'.repeat(200_000)}}`;
  const modern = '"io.modelcontextprotocol/protocolVersion":"2026-07-28"';
  const meta = `"_meta":{${modern},"io.modelcontextprotocol/clientCapabilities":{"experimental":${deep}}}`;
  for (const [method, params] of [
    ['tools/call', `{"name":"skill_tree",${meta}}`],
    ['tools/call', `{"name":"skill_read","arguments":{"ref":${deep}}}`],
    ['tools/call', `{"name":"skill_manage","arguments":{"action":"skill.upsert","data":${deep}}}`],
    ['server/discover', `{${meta}}`],
    ['subscriptions/listen', `{"notifications":${deep},${meta}}`],
    ['initialize', `{"protocolVersion":"2025-11-25","capabilities":{"experimental":${deep}},"clientInfo":${deep}}`],
  ]) {
    const shim = box.start('skillgesture-shim.cjs');
    shim.send(`{"jsonrpc":"2.0","id":7,"method":"${method}","params":${params}}`);
    const reply = await shim.next();
    expect(reply.id, method).toBe(7);
    expect(JSON.stringify(reply), method).not.toMatch(/OUTCOME_UNKNOWN/);
  }
  expect((await box.cli(['status'])).pid).toBe(pid);
});
