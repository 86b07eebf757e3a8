import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DIST, sandbox, skillText } from '../support/sandbox.ts';

const SKILL = { groupId: 'default', id: 'tea' };

async function withSkill() {
  const box = sandbox();
  const agent = await box.agent({ args: ['--profile', 'full'] });
  await agent.manage('skill.upsert', { ...SKILL, name: 'Tea', global: true, markdown: 'Boil.' });
  const failure = async (action, data) => (await agent.call('skill_manage', { action, data })).error;
  return { box, agent, failure };
}

test('the history of a subskill has its own changes, under the versions that restore takes', async () => {
  const { agent, failure } = await withSkill();
  const edit = (id, markdown) =>
    agent.manage('subskill.upsert', { groupId: 'default', skillId: 'tea', id, name: id, markdown });
  await edit('green', 'One minute.');
  await edit('black', 'Four minutes.');
  await edit('green', 'Two minutes.');
  await agent.manage('node.delete', { ref: 'tea/green' });
  const { history } = await agent.manage('node.history', { ref: 'tea/green' });
  expect(history.map(({ version, deleted }) => [version, deleted])).toEqual([
    [2, true],
    [2, undefined],
    [1, undefined],
  ]);
  expect(history[1].changed).toEqual(['subskills/green/SKILL.md']);
  await agent.manage('node.restore', { ref: 'tea/green', version: 1 });
  expect((await agent.ok('skill_read', { ref: 'tea/green' })).markdown).toBe('One minute.\n');
  for (const action of ['node.history', 'node.restore'])
    expect((await failure(action, { ref: 'tea/gren' })).code).toBe('SUBSKILL_NOT_FOUND');
});

test("versions that were pushed before an agent's edit can be compared and restored", async () => {
  const box = sandbox();
  for (const body of ['First.', 'Second.'])
    await box.cli(['skills', 'push', box.folder('tea', { 'SKILL.md': skillText('tea', 'Tea.', body) })]);
  await (await box.agent()).manage('skill.upsert', { ...SKILL, markdown: 'Third.' });
  expect((await box.cli(['skills', 'diff', 'tea', '1', '3'])).diff).toMatch(/-First\.\n\+Third\./);
  await box.cli(['skills', 'restore', 'tea', '1']);
  expect((await box.cli(['skills', 'show', 'tea'])).skill.body.trim()).toBe('First.');
});

test("undoing a change of a file's type keeps the edit before it", async () => {
  const { agent } = await withSkill();
  for (const mimeType of ['text/csv', 'text/html'])
    await agent.manage('skill.upsert', { ...SKILL, resources: [{ path: 'a', content: 'x', mimeType }] });
  await agent.manage('node.restore', { ref: 'tea' });
  const { resource } = await agent.ok('skill_read', { ref: '/tea', resourcePath: './a' });
  expect(resource).toMatchObject({ path: 'a', mimeType: 'text/csv' });
});

test('a write to a shadowed mirrored record patches that record', async () => {
  const { agent } = await withSkill();
  const save = (fields) => agent.ok('skills_save', { name: 'mint', ...fields });
  await save({ description: 'Mint.', body: 'Mirrored.', source_mode: 'mirrored' });
  await save({ body: 'Server.' });
  const { skill } = await save({ description: 'Fresh mint.', source_mode: 'mirrored' });
  expect((await agent.ok('skills_get', { skill_id: skill.id })).skill.body).toBe('Mirrored.\n');
});

test('a name that means nothing, and a write that will not show, say why', async () => {
  const { agent, failure } = await withSkill();
  expect((await failure('node.delete', { ref: 'tea', scope: 'user' })).message).toContain('in the user scope');
  expect((await failure('node.setEnabled', { ref: 'default', enabled: false })).message).toContain('such a group');
  expect((await failure('skill.upsert', { ...SKILL, global: true, scope: 'workspace' })).code).toBe('INVALID_INPUT');
  await agent.manage('node.setEnabled', { ref: 'tea', enabled: false });
  await agent.manage('node.delete', { ref: 'tea' });
  expect((await agent.call('skill_read', { ref: 'tea' })).error.message).toContain('node.restore');
  const again = await agent.manage('skill.upsert', { ...SKILL, name: 'Tea', global: true });
  expect(again.note).toBe('It is switched off everywhere.');
});

test('the command that remove prints brings the skill back', async () => {
  const box = sandbox();
  const where = ['--workspace', 'my shop'];
  await box.cli(['skills', 'push', box.folder('tea', { 'SKILL.md': skillText('tea') }), ...where]);
  const [, args] = /`skillgesture (.*)`/.exec((await box.run(['skills', 'remove', 'tea', ...where])).stdout);
  const script = ['-c', `"$0" "$1" ${args}`, process.execPath, join(DIST, 'skillgesture.js')];
  execFileSync('sh', script, { cwd: box.project, env: box.env });
  expect((await box.cli(['skills', 'list', ...where])).skills).toHaveLength(1);
});

test("a subskill's version numbers never repeat, so a stale edit cannot overwrite its successor", async () => {
  const { agent, failure } = await withSkill();
  const green = { groupId: 'default', skillId: 'tea', id: 'green', name: 'Green' };
  await agent.manage('subskill.upsert', green);
  await agent.manage('node.delete', { ref: 'tea/green' });
  expect((await agent.manage('subskill.upsert', { ...green, expectedVersion: 0 })).subskill.version).toBe(2);
  expect((await failure('subskill.upsert', { ...green, expectedVersion: 1 })).code).toBe('VERSION_CONFLICT');
  await agent.manage('node.delete', { ref: 'tea/green' });
  expect((await agent.manage('node.restore', { ref: 'tea/green', version: 1 })).version).toBe(3);
});
