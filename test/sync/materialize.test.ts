import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { append, editInRegistry, outline, read, refsOf, snapshot } from './support.ts';

test('output is flat and valid, and a clash between groups is settled once and reported', async () => {
  const box = sandbox();
  const odd = { 'deep/Bare Notes/skill.md': 'Takes notes.', '茶/SKILL.md': skillText('茶', 'Use: daily') };
  await box.cli(['skills', 'push', box.folder('odd', odd)]);
  const pushTesting = (group) =>
    box.cli(['skills', 'push', box.folder(group, { 'SKILL.md': skillText('testing', group) }), '--group', group]);
  await pushTesting('py');
  await box.cli(['skills', 'materialize', 'out']);
  await pushTesting('go');
  const report = await box.cli(['skills', 'materialize', 'out']);
  expect(report.problems.map(({ message }) => message)).toEqual([
    expect.stringContaining('go/testing is written as go-testing'),
  ]);
  const files = snapshot(join(box.project, 'out'));
  expect(Object.keys(files).join(' ')).toMatch(
    /^bare-notes\/SKILL.md go-testing\/SKILL.md skill-\w{8}\/SKILL.md testing\/SKILL.md$/,
  );
  expect(files['testing/SKILL.md']).toBe(skillText('testing', 'py'));
  expect(await box.cli(['skills', 'validate', 'out', '--strict'])).toMatchObject({ checked: 4 });
  expect(await box.cli(['skills', 'materialize', 'out'])).toMatchObject({ changes: [], unchanged: 4 });
});

test('it never writes over a local edit or a foreign folder, and prunes only its own', async () => {
  const box = sandbox();
  const names = ['edited', 'foreign', 'off', 'plain'];
  await box.cli([
    'skills',
    'push',
    box.folder('in', Object.fromEntries(names.map((n) => [`${n}/SKILL.md`, skillText(n)]))),
  ]);
  const out = box.folder('out', { 'foreign/SKILL.md': 'Theirs.', 'other/SKILL.md': 'Theirs too.' });
  const materialize = async (...flags) => (await box.run(['skills', 'materialize', out, '--json', ...flags])).json;
  expect((await materialize()).problems).toMatchObject([{ severity: 'error', file: join(out, 'foreign') }]);
  append(join(out, 'edited/SKILL.md'), 'Mine.');
  for (const name of ['edited', 'plain']) await editInRegistry(box, name, 'Newer.');
  await box.cli(['skills', 'disable', 'off']);
  expect(outline(await materialize())).toEqual(['held conflict edited', 'held delete-disk off', 'done pull plain']);
  await materialize('--prune');
  expect(snapshot(out)).toEqual({
    'edited/SKILL.md': `${skillText('edited')}Mine.`,
    'foreign/SKILL.md': 'Theirs.',
    'other/SKILL.md': 'Theirs too.',
    'plain/SKILL.md': `${skillText('plain')}Newer.`,
  });
  const [undone] = (await materialize('--prefer', 'registry')).changes;
  expect([read(undone.savedTo, 'SKILL.md'), read(out, 'foreign/SKILL.md')]).toEqual([
    expect.stringContaining('Mine.'),
    'Theirs.',
  ]);
});

test('into the source folder or the store, directly or through a link, it deletes nothing', async () => {
  const box = sandbox();
  const source = box.folder('source', { 'a/SKILL.md': skillText('a'), 'a/.env': 'K=1', 'b/SKILL.md': 'No header.' });
  const before = snapshot(source);
  await box.cli(['skills', 'push', source]);
  fs.symlinkSync(source, join(box.project, 'to-source'));
  fs.symlinkSync(box.home, join(box.project, 'to-home'));
  for (const dir of [source, 'to-source']) await box.cli(['skills', 'materialize', dir, '--prune']);
  for (const dir of [box.home, 'to-home/new']) {
    expect((await box.run(['skills', 'materialize', dir, '--prune'])).stderr).toContain('own home');
  }
  await box.cli(['skills', 'remove', 'a']);
  await box.cli(['skills', 'materialize', 'to-source', '--prune']);
  expect([snapshot(source), await refsOf(box)]).toEqual([before, ['default/b']]);
});

test("a copy in a client's folder is not read back until it is edited", async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('a', { 'SKILL.md': skillText('a') }), '--scope', 'global']);
  await box.cli(['skills', 'materialize', '.claude/skills']);
  const sources = async () => (await box.cli(['skills', 'list', '--show-shadowed'])).skills.map((s) => s.source_mode);
  expect(await sources()).toEqual(['mirrored']);
  expect((await box.cli(['skills', 'migrate-from-local'])).reports).toEqual([]);
  append(join(box.project, '.claude/skills/a/SKILL.md'), 'Mine.');
  expect(await sources()).toEqual(['filesystem', 'mirrored']);
  expect(outline(await box.cli(['skills', 'materialize', '.claude/skills', '--prune']))).toEqual(['held push a']);
});

test("migrate-from-local finds the clients' folders and current plugins, and changes none of them", async () => {
  const box = sandbox();
  const cache = join(box.userHome, '.claude/plugins/cache/market');
  const plugins = {
    'kit@market': [{ installPath: `${cache}/kit/2` }],
    'off@market': [{ installPath: `${cache}/off/1` }],
  };
  writeFiles(box.userHome, {
    '.claude/skills/mine/SKILL.md': skillText('mine'),
    '.agents/skills/mine/SKILL.md': skillText('mine'),
    '.codex/skills/.system/built-in/SKILL.md': skillText('built-in'),
    '.claude/settings.json': JSON.stringify({ enabledPlugins: { 'off@market': false } }),
    '.claude/plugins/installed_plugins.json': JSON.stringify({ version: 2, plugins }),
  });
  writeFiles(cache, {
    'kit/1/skills/old/SKILL.md': skillText('old'),
    'kit/2/skills/saw/SKILL.md': skillText('saw'),
    'kit/2/more/drill/SKILL.md': skillText('drill'),
    'kit/2/.claude-plugin/plugin.json': '{"skills": "./more"}',
    'off/1/skills/unused/SKILL.md': skillText('unused'),
  });
  writeFiles(box.project, { '.cursor/skills/ours/SKILL.md': skillText('ours') });
  const before = snapshot(join(box.userHome, '.claude'));
  await box.cli(['skills', 'migrate-from-local']);
  const { skills } = await box.cli(['skills', 'list']);
  expect(
    skills
      .filter((s) => s.source_mode === 'mirrored')
      .map((s) => `${s.ref} ${s.tier}`)
      .sort(),
  ).toEqual(['default/mine global', 'default/ours workspace', 'kit/drill global', 'kit/saw global']);
  expect(snapshot(join(box.userHome, '.claude'))).toEqual(before);
  const flags = ['--scope', 'user', '--workspace', 'shop'];
  const named = await box.run(['skills', 'migrate-from-local', join(box.userHome, '.claude/skills'), ...flags]);
  expect(named.stdout).toContain('user scope in workspace shop');
});
