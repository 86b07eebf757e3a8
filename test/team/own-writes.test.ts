import { appendFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readServers, writeServers } from '../servers/support.ts';
import { skillText, writeFiles } from '../support/sandbox.ts';
import { teamServer } from './team.ts';

const REMOTE = ['--remote', 'team'];
const skill = (name, body) => ({ [`${name}/SKILL.md`]: skillText(name, 'Helps.', body) });

/** A laptop whose folder of skills and whose config are each pushed both to its own library and to the team's. */
async function linkedToBoth() {
  const member = await (await teamServer()).member('alice');
  const box = await member.laptop();
  const run = async (...args) => (await box.run([...args, '--json'])).json;
  const dir = box.folder('skills', { ...skill('x', 'Public.'), ...skill('y', 'Public.') });
  const file = join(box.project, '.mcp.json');
  writeServers(file, { db: { command: 'shared' }, other: { command: 'shared' } });
  for (const flags of [REMOTE, []]) {
    await box.cli(['skills', 'push', dir, ...flags]);
    await box.cli(['mcp', 'push', file, ...flags]);
  }
  return {
    box,
    run,
    dir,
    file,
    publishSkills: (...flags) => run('skills', 'sync', dir, '--auto-push', ...REMOTE, ...flags),
    teamSkill: async (name) => (await member.get(`/v1/skills/${name}`)).json.skill?.body.trim(),
    teamServer: async (name) => (await run('mcp', 'show', name, ...REMOTE)).server?.command,
  };
}

test('a private skill that is pulled into a shared folder stays off the team, also once it is edited', async () => {
  const { box, dir, publishSkills, teamSkill } = await linkedToBoth();
  const mine = box.folder('mine', { ...skill('x', 'Private.'), ...skill('z', 'Private.') });
  await box.cli(['skills', 'push', mine, '--scope', 'user']);
  for (const name of ['x', 'z']) await box.cli(['skills', 'pull', name, '--out', join(dir, name)]);
  expect((await publishSkills('--prefer', 'local')).changes).toEqual([]);
  appendFileSync(join(dir, 'x/SKILL.md'), 'Edited.');
  const moved = join(box.folder('skills/moved'), 'z');
  renameSync(join(dir, 'z'), moved);
  expect((await publishSkills()).problems).toMatchObject([{ severity: 'warning', file: moved }]);
  expect([await teamSkill('x'), await teamSkill('z')]).toEqual(['Public.', undefined]);
});

test('what a sync pulled from one library reaches the other by a push alone', async () => {
  const { box, dir, publishSkills, teamSkill } = await linkedToBoth();
  await box.cli(['skills', 'push', box.folder('elsewhere', skill('x', 'Newer.'))]);
  await box.cli(['skills', 'sync', dir, '--auto-pull']);
  await publishSkills();
  expect(await teamSkill('x')).toBe('Public.');
  await box.cli(['skills', 'push', dir, ...REMOTE]);
  writeFiles(dir, skill('y', 'Edited.'));
  await publishSkills();
  expect([await teamSkill('x'), await teamSkill('y')]).toEqual(['Newer.', 'Edited.']);
});

test('what is pruned for one library is not deleted from the other', async () => {
  const { box, run, dir, file, publishSkills, teamSkill, teamServer } = await linkedToBoth();
  await box.cli(['skills', 'remove', 'x']);
  await box.cli(['skills', 'sync', dir, '--auto-pull', '--prune']);
  await publishSkills('--prune');
  await box.cli(['mcp', 'disable', 'db']);
  await box.cli(['mcp', 'materialize', '.', '--prune']);
  expect(Object.keys(readServers(file))).toEqual(['other']);
  await run('mcp', 'sync', file, '--prune', ...REMOTE);
  expect([await teamSkill('x'), await teamServer('db')]).toEqual(['Public.', 'shared']);
});

test('private servers that materialize wrote stay off the team', async () => {
  const { box, run, file, teamServer } = await linkedToBoth();
  for (const [name, scope] of Object.entries({ db: 'local', mine: 'user' })) {
    await box.run(['mcp', 'add', name, '--scope', scope, '--env', 'API_KEY=example-key-123456', '--', 'private']);
  }
  await box.cli(['mcp', 'materialize', '.', '--reveal-secrets']);
  expect(readServers(file)).toMatchObject({ db: { command: 'private' }, mine: { command: 'private' } });
  await box.cli(['mcp', 'push', file, '--scope', 'local']);
  await run('mcp', 'sync', file, '--prefer', 'local', ...REMOTE);
  expect([await teamServer('db'), await teamServer('mine')]).toEqual(['shared', undefined]);
});

test('an edit back to what Skillgesture once wrote reaches both libraries', async () => {
  const { box, run, dir, file, publishSkills, teamSkill, teamServer } = await linkedToBoth();
  await box.cli(['skills', 'push', box.folder('elsewhere', skill('x', 'Written.'))]);
  await box.cli(['skills', 'sync', dir, '--auto-pull']);
  await box.run(['mcp', 'add', 'new', '--', 'Written.']);
  await box.cli(['mcp', 'pull', '--output', file]);
  const entries = readServers(file);
  for (const text of ['Edited.', 'Written.']) {
    writeFiles(dir, skill('x', text));
    writeServers(file, { ...entries, new: { ...entries.new, command: text } });
    await publishSkills();
    await run('mcp', 'sync', file, ...REMOTE);
    expect([await teamSkill('x'), await teamServer('new')]).toEqual([text, text]);
  }
});

test("after a pull of an agent's edit, the folder stays linked to the other library", async () => {
  const { box, dir, publishSkills, teamSkill } = await linkedToBoth();
  await (await box.agent({ args: ['--profile', 'full'] })).ok('skills_save', { name: 'x', body: 'By an agent.' });
  await box.cli(['skills', 'pull', 'x', '--out', join(dir, 'x')]);
  appendFileSync(join(dir, 'x/SKILL.md'), 'Edited.');
  await publishSkills();
  expect(await teamSkill('x')).toMatch(/By an agent.*Edited/s);
});
