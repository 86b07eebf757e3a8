import { existsSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { append, BOTH, bodyOf, outline, read, refsOf } from './support.ts';

const textOf = (name, body) => `${skillText(name)}${body}\n`;

/** Two skills, materialized and then synced, so that each folder has both kinds of link. */
async function materializedAndSynced(files = {}) {
  const box = sandbox();
  const out = join(box.root, 'out');
  const source = box.folder('source', { 'a/SKILL.md': textOf('a', 'First.'), 'b/SKILL.md': skillText('b'), ...files });
  const skills = async (...args) => (await box.run(['skills', ...args, '--json'])).json;
  const materialize = (...flags) => skills('materialize', out, ...flags);
  const sync = (...flags) => skills('sync', out, ...BOTH, ...flags);
  await skills('push', source);
  await materialize();
  await sync();
  return { box, out, source, skills, materialize, sync };
}

test('in any order, materialize and sync move only what changed on one side', async () => {
  const { box, out, source, skills, materialize, sync } = await materializedAndSynced();
  const state = { folder: 'First.', library: 'First.', agreed: 'First.' };
  const step = fc.tuple(
    fc.constantFrom('library', 'folder', 'materialize', 'sync'),
    fc.constantFrom('First.', 'Second.', 'Third.'),
  );
  for (const [action, body] of fc.sample(step, { seed: 3, numRuns: 120 })) {
    if (action === 'library' || action === 'folder') {
      writeFiles(action === 'folder' ? out : source, { 'a/SKILL.md': textOf('a', body) });
      if (action === 'library') await skills('push', source, '--prefer', 'local');
      state[action] = body;
      continue;
    }
    const { changes } = await (action === 'sync' ? sync() : materialize());
    const { folder, library, agreed } = state;
    const isConflict = new Set([folder, library, agreed]).size === 3;
    if (folder === agreed) state.folder = library;
    else if (library === agreed && action === 'sync') state.library = folder;
    if (state.folder === state.library) state.agreed = state.folder;
    expect(changes.some((change) => change.action === 'conflict')).toBe(isConflict);
    expect(read(out, 'a/SKILL.md')).toBe(textOf('a', state.folder));
    expect(await bodyOf(box, 'a')).toContain(state.library);
  }
});

test("sync does not push another scope's skill that materialize wrote", async () => {
  const { box, skills, materialize, sync } = await materializedAndSynced();
  await skills('push', box.folder('mine/a', { 'SKILL.md': textOf('a', 'Private.') }), '--scope', 'user');
  expect(outline(await materialize())).toEqual(['done pull a']);
  expect(outline(await sync())).toEqual([]);
  await skills('remove', 'a', '--scope', 'user');
  expect(await bodyOf(box, 'a')).toContain('First.');
});

test('sync removes nothing that materialize left out for being switched off', async () => {
  const { box, out, skills, materialize, sync } = await materializedAndSynced({
    'a/subskills/s/SKILL.md': skillText('s'),
  });
  const refs = ['default/a/s', 'b'];
  for (const ref of refs) await box.cli(['skills', 'disable', ref]);
  await materialize('--prune');
  expect(['a/subskills/s', 'b'].filter((path) => existsSync(join(out, path)))).toEqual([]);
  await sync('--prune');
  for (const ref of refs) await box.cli(['skills', 'enable', ref]);
  expect(await refsOf(box)).toEqual(['default/a', 'default/b']);
  expect((await skills('show', 'a')).skill.subskills).toEqual(['s']);
});

test('materialize prunes a folder that sync brought up to date', async () => {
  const { source, skills, materialize, sync } = await materializedAndSynced();
  append(join(source, 'a/SKILL.md'), 'Later.');
  await skills('push', source);
  await sync();
  await skills('remove', 'a');
  expect(outline(await materialize('--prune'))).toEqual(['done delete-disk a']);
});

test("materialize replaces a synced edit with an agent's later one, which sync then leaves alone", async () => {
  const { box, out, materialize, sync } = await materializedAndSynced();
  append(join(out, 'a/SKILL.md'), 'Mine.');
  await sync();
  const agent = await box.agent({ args: ['--profile', 'full'] });
  await agent.ok('skills_save', { name: 'a', body: 'By an agent.' });
  expect(outline(await materialize())).toEqual(['done pull a']);
  expect(read(out, 'a/SKILL.md')).toContain('By an agent.');
  expect(outline(await sync())).toEqual([]);
});

test('a push of materialized folders stores no untouched copy, unless one is named', async () => {
  const { box, out, skills, materialize } = await materializedAndSynced({ 'a/subskills/s/SKILL.md': skillText('s') });
  await skills('push', box.folder('mine/b', { 'SKILL.md': textOf('b', 'Private.') }), '--scope', 'user');
  await box.cli(['skills', 'disable', 'default/a/s']);
  await materialize();
  expect(await skills('push', out, '--scope', 'workspace')).toMatchObject({
    changes: [],
    problems: [{ file: join(out, 'b') }],
  });
  expect(outline(await skills('push', join(out, 'a')))).toEqual([]);
  expect(outline(await skills('push', join(out, 'b'), '--scope', 'global'))).toEqual(['done push b']);
});

test.each(['user', 'global'])('edits keep going to the %s scope after materialize rewrites them', async (scope) => {
  const { box, out, skills, materialize, sync } = await materializedAndSynced();
  await skills('push', box.folder('other/c', { 'SKILL.md': skillText('c') }), '--scope', scope);
  await materialize();
  if (scope === 'global') await skills('push', join(out, 'c'), '--scope', scope);
  for (const edit of ['One.', 'Two.']) {
    append(join(out, 'c/SKILL.md'), edit);
    await sync();
    await materialize();
  }
  expect((await skills('list', '--show-shadowed')).skills.filter(({ name }) => name === 'c')).toMatchObject([
    { tier: scope },
  ]);
  expect(await bodyOf(box, 'c')).toContain('One.Two.');
});

test('materialize takes back a folder into which another record was pulled', async () => {
  const { box, out, skills, materialize } = await materializedAndSynced();
  await skills('push', box.folder('all/a', { 'SKILL.md': textOf('a', 'Global.') }), '--scope', 'global');
  await skills('pull', 'a', '--scope', 'global', '--out', join(out, 'a'));
  expect(outline(await materialize())).toEqual(['done pull a']);
  expect(read(out, 'a/SKILL.md')).toContain('First.');
});

test('going back to what materialize once wrote is an edit', async () => {
  const { out, source, skills, materialize, sync } = await materializedAndSynced();
  append(join(source, 'a/SKILL.md'), 'Later.');
  await skills('push', source);
  await sync();
  writeFiles(out, { 'a/SKILL.md': textOf('a', 'First.') });
  expect(outline(await materialize())).toEqual(['held push a']);
  expect(outline(await sync())).toEqual(['done push a']);
});
