import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';

const CC = [
  'skill_manage',
  'skill_read',
  'skill_tree',
  'skills_get',
  'skills_get_file',
  'skills_list',
  'skills_search',
];
const SERVERS = ['delete', 'get', 'import', 'list', 'save'].map((verb) => `mcp_servers_${verb}`);
const manySkills = (count, prefix) =>
  Object.fromEntries(
    Array.from({ length: count }, (_, at) => [`${prefix}-${at}/SKILL.md`, skillText(`${prefix}-${at}`)]),
  );

test.each([
  ['cc', CC],
  ['full', [...SERVERS, ...CC, 'skills_save'].sort()],
  ['lean', ['skill_read', 'skills_search']],
])('the %s profile has its tools, with schemas that every client accepts', async (profile, names) => {
  const { tools } = await (await sandbox().agent({ args: ['--profile', profile] })).client.listTools();
  expect(tools.map(({ name }) => name).sort()).toEqual(names);
  for (const tool of tools) {
    expect(tool.description.length).toBeLessThan(2000);
    expect(tool.outputSchema).toBeUndefined();
    expect(tool.inputSchema.type).toBe('object');
    expect(JSON.stringify(tool.inputSchema)).not.toMatch(/"(oneOf|anyOf|allOf|\$ref|\$schema)"/);
  }
});

test.each([10, 500, 10_000])(
  'with %i skills, the tool list and instructions stay within budget',
  async (count) => {
    const box = sandbox();
    await box.cli(['skills', 'push', box.folder('global', manySkills(count - 1, '全局技能')), '--scope', 'global']);
    await box.cli(['skills', 'push', box.folder('own', { 'zz-ours/SKILL.md': skillText('zz-ours') })]);
    for (const [profile, budget] of [
      ['cc', 7000],
      ['lean', 3000],
    ]) {
      const { client } = await box.agent({ args: ['--profile', profile] });
      const instructions = client.getInstructions();
      expect(Buffer.byteLength(JSON.stringify((await client.listTools()).tools) + instructions)).toBeLessThanOrEqual(
        budget,
      );
      expect(instructions.length).toBeLessThanOrEqual(2000);
      expect(instructions).toMatch(/skills_search.*project's skills: zz-ours.*全局技能-0/s);
      const named = instructions.match(/(: |; )全局技能-/g).length + 1;
      expect(Number(/(\d+) more skills/.exec(instructions)?.[1] ?? 0)).toBe(count - named);
    }
  },
  180_000,
);

test('the instructions leave out what is off, manual, or loaded by the client itself', async () => {
  const box = sandbox();
  writeFiles(box.project, {
    '.claude/skills/native/SKILL.md': skillText('native'),
    '.codex/skills/foreign/SKILL.md': skillText('foreign'),
    '.codex/skills/retired/SKILL.md': skillText('retired'),
    '.codex/skills/release/SKILL.md': skillText('release', 'Tags.\ndisable-model-invocation: true'),
  });
  await box.cli(['skills', 'disable', 'retired']);
  const agent = await box.agent({ args: ['--client', 'claude-code'] });
  expect(agent.client.getInstructions().match(/native|foreign|retired|release/g)).toEqual(['foreign', 'foreign']);
  expect((await agent.ok('skills_list')).skills).toMatchObject([
    { name: 'foreign' },
    { name: 'native' },
    { name: 'release', disable_model_invocation: true },
  ]);
  await agent.ok('skill_read', { ref: 'release' });
});

test('a skill added later is found by a client that ignores change notices', async () => {
  const box = sandbox();
  const agent = await box.agent({ args: ['--profile', 'lean'] });
  const before = await agent.client.listTools();
  await box.cli(['skills', 'push', box.folder('late', { 'SKILL.md': skillText('late', 'Calibrates a sextant.') })]);
  const [{ ref }] = (await agent.ok('skills_search', { query: 'calibrate my sextant' })).skills;
  expect((await agent.ok('skill_read', { ref })).name).toBe('late');
  expect(await agent.client.listTools()).toEqual(before);
});

test('later tool calls are answered exactly as the SDK answers the first', async () => {
  const box = sandbox();
  const modern = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  for (const _meta of [undefined, modern]) {
    const shim = box.start('skillgesture-shim.cjs');
    const ask = (name, meta = _meta) => {
      shim.send({ id: 1, method: 'tools/call', params: { name, _meta: meta } });
      return shim.next();
    };
    const first = await ask('skill_tree');
    expect(first.result.resultType).toBe(_meta && 'complete');
    expect(await ask('skill_tree')).toEqual(first);
    expect((await ask('skill_read')).result).toMatchObject({ isError: true });
    if (_meta) expect((await ask('skill_tree', {})).error.code).toBe(-32602);
  }
});

test('an agent whose first call has a precedent is still held to its era, and named in the history', async () => {
  const box = sandbox();
  const metaOf = (name) => ({
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
    'io.modelcontextprotocol/clientInfo': { name, version: '1' },
  });
  const ask = (shim, method, params) => shim.send({ id: 1, method, params }) && shim.next();
  const legacy = await box.agent();
  await legacy.ok('skill_tree');
  const replies = [];
  for (const id of ['first', 'second']) {
    const shim = box.start('skillgesture-shim.cjs');
    await ask(shim, 'server/discover', { _meta: metaOf('unnamed') });
    const data = { groupId: 'default', id, name: id, description: 'd', markdown: 'Text.' };
    const write = { name: 'skill_manage', arguments: { action: 'skill.upsert', data }, _meta: metaOf('scribe') };
    const { content, ...framing } = (await ask(shim, 'tools/call', write)).result;
    replies.push(framing);
    await ask(shim, 'tools/list', { _meta: metaOf('unnamed') });
    expect((await ask(shim, 'tools/call', { name: 'skill_tree' })).error.code).toBe(-32602);
    expect(JSON.stringify(await legacy.manage('node.history', { ref: id }))).toContain('agent scribe');
  }
  const proxy = box.start('skillgesture-shim.cjs');
  const writers = ['ann', 'ann', 'ann', 'bob', 'ann', 'ann'];
  for (const [edit, name] of writers.entries()) {
    const data = { groupId: 'default', id: 'shared', name: 'Shared', description: 'd', markdown: `Edit ${edit}.` };
    const write = { name: 'skill_manage', arguments: { action: 'skill.upsert', data }, _meta: metaOf(name) };
    await ask(proxy, 'tools/call', write);
  }
  const history = JSON.stringify(await legacy.manage('node.history', { ref: 'shared' }));
  expect(history.match(/(?<=agent )(ann|bob)/g)).toEqual(writers.toReversed());
  expect(replies[0].resultType).toBe('complete');
  expect(replies[1]).toEqual(replies[0]);
});

test('each agent gets the instructions and tools of its own project and profile, however it opens', async () => {
  const box = sandbox();
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const initialize = { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } };
  for (const [name, profile, toolCount] of [
    ['apples', 'lean', 2],
    ['pears', 'cc', CC.length],
    ['plums', 'lean', 2],
  ]) {
    const cwd = box.folder(name, { [`.claude/skills/${name}/SKILL.md`]: skillText(name) });
    const shim = box.start('skillgesture-shim.cjs', ['--profile', profile], { cwd });
    const ask = async (method, params) => shim.send({ id: 1, method, params }) && (await shim.next()).result;
    for (const { instructions } of [await ask('server/discover', { _meta }), await ask('initialize', initialize)]) {
      expect(new Set(instructions.match(/apples|pears|plums/g))).toEqual(new Set([name]));
    }
    expect(await ask('tools/list', {})).toEqual({ tools: expect.objectContaining({ length: toolCount }) });
    // Long enough for the daemon to make the next agent's server ahead of time.
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
});
