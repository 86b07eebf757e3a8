import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { hashBytes } from '../../daemon/folders/files.ts';
import { sandbox, skillText, TEST_DATA, writeFiles } from '../support/sandbox.ts';
import { append, bodyOf, editInRegistry, outline, read, refsOf, remove, snapshot } from './support.ts';

test('push then pull gives back every byte and the executable bit', async () => {
  const box = sandbox();
  const dir = box.folder('in/tea', {
    'skill.md': Buffer.from(`\uFEFF${skillText('tea').replaceAll('\n', '\r\n')}`, 'utf16le'),
    'bin/brew': { data: '#!/bin/sh\n', mode: 0o755 },
    'thé vert.bin': Buffer.from([0, 255, 128]),
    empty: '',
    'subskills/green/SKILL.md': 'No header here.',
  });
  const pushed = await box.run(['skills', 'push', dir, '--workspace', 'shop']);
  expect(pushed.stdout).toMatch(/1 pushed .*workspace shop/);
  await box.cli(['skills', 'pull', 'tea', '--workspace', 'shop', '--out', 'out']);
  expect(snapshot(join(box.project, 'out'), 'hex')).toEqual(snapshot(dir, 'hex'));
  expect(await box.cli(['skills', 'push', dir])).toMatchObject({ changes: [], unchanged: 1 });
});

test.skipIf(!TEST_DATA)(
  'every external skill case that loads survives push and pull exactly',
  async () => {
    const box = sandbox();
    execFileSync(process.execPath, [join(TEST_DATA, 'cases/make-cases.mjs'), join(box.root, 'cases')]);
    const { cases } = JSON.parse(read(box.root, 'cases/skills/expected.json'));
    for (const [name, { skills, refused }] of Object.entries(cases)) {
      const source = join(box.root, 'cases/skills', name);
      expect((await box.run(['skills', 'push', source, '--group', name])).code, name).toBe(refused.length ? 1 : 0);
      for (const { id, dir, files } of skills) {
        const out = join(box.root, 'out', name, id);
        await box.cli(['skills', 'pull', `${name}/${id}`, '--out', out]);
        const pulled = Object.entries(snapshot(out, null)).map(([path, bytes]) => [
          path.replace('*', ''),
          { sha256: hashBytes(bytes), executable: path.endsWith('*') },
        ]);
        if (files) expect(Object.fromEntries(pulled), name).toEqual(files);
        else expect(snapshot(out, 'hex'), name).toEqual(snapshot(join(source, dir), 'hex'));
      }
    }
  },
  180_000,
);

test('a bad skill fails the push but hides no other, and status names it until it is mended', async () => {
  const box = sandbox();
  const dir = box.folder('in', { 'a/SKILL.md': '---\nname: a\n', 'b/SKILL.md': skillText('b'), 'b/.env': 'K=1' });
  const result = await box.run(['skills', 'push', dir]);
  expect(result.code).toBe(1);
  expect(result.stdout).toContain(`${dir}/a/SKILL.md:1: The frontmatter has no closing`);
  expect(await refsOf(box)).toEqual(['default/b']);
  const named = async () => (await box.cli(['status'])).problems.map(({ file }) => file.slice(dir.length));
  expect(await named()).toEqual(['/a/SKILL.md', '/b/.env']);
  writeFiles(dir, { 'a/SKILL.md': skillText('a') });
  await box.cli(['skills', 'push', join(dir, 'a/SKILL.md')]);
  expect(await named()).toEqual(['/b/.env']);
});

test('a missing or empty folder is refused, and a dry run stores nothing', async () => {
  const box = sandbox();
  expect((await box.run(['skills', 'push', 'nowhere'])).stderr).toContain('not an existing folder');
  expect((await box.run(['skills', 'push', '.'])).stderr).toContain('no SKILL.md');
  const dir = box.folder('a', { 'SKILL.md': skillText('a') });
  expect(outline(await box.cli(['skills', 'push', dir, '--dry-run']))).toEqual(['planned push a']);
  expect(await refsOf(box)).toEqual([]);
});

test("a push never links to an agent's record, but pull, edit, push updates it and keeps what disk cannot hold", async () => {
  const box = sandbox();
  const agent = await box.agent();
  const resources = [{ path: '.env', content: 'A=1' }];
  await agent.manage('skill.upsert', {
    groupId: 'default',
    id: 'a',
    name: 'A',
    description: 'Mine.',
    markdown: 'By agent.',
    resources,
    global: true,
  });
  const shadowed = await box.cli([
    'skills',
    'push',
    box.folder('a', { 'SKILL.md': skillText('a') }),
    '--scope',
    'global',
  ]);
  expect(shadowed.problems[0].message).toContain('shadowed by the server record');

  await box.cli(['skills', 'pull', 'a', '--out', 'other-name']);
  expect((await box.cli(['skills', 'push', 'other-name'])).changes).toEqual([]);
  append(join(box.project, 'other-name/SKILL.md'), 'By hand.');
  await box.cli(['skills', 'push', 'other-name']);
  const { skill } = await box.cli(['skills', 'show', 'a']);
  expect(skill).toMatchObject({ source_mode: 'server', tier: 'global', description: 'Mine.' });
  expect(skill.body).toContain('By hand.');
  expect(skill.files.map(({ path }) => path)).toContain('.env');
  expect(await refsOf(box)).toEqual(['default/a']);
});

test('a fresh checkout replaces a record and says so, but a folder that is behind does not', async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('one/a', { 'SKILL.md': skillText('a', 'A.', 'First') })]);
  const second = box.folder('two/a', { 'SKILL.md': skillText('a', 'A.', 'Second') });
  expect((await box.run(['skills', 'sync', second, '--auto-push'])).code).toBe(1);
  expect((await box.run(['skills', 'push', second])).stdout).toContain(
    `over the version pushed from ${box.root}/one/a`,
  );
  expect(await bodyOf(box, 'a')).toContain('Second');
  const push = async (...flags) => outline((await box.run(['skills', 'push', '../one', '--json', ...flags])).json);
  expect(await push()).toEqual(['held pull a']);
  append(join(box.root, 'one/a/SKILL.md'), 'Edited.');
  expect(await push()).toEqual(['held conflict a']);
  expect(await push('--prefer', 'local')).toEqual(['done push a']);
});

test('a copy does not take the record of a folder beside it that is half saved', async () => {
  const box = sandbox();
  const dir = box.folder('in', { 'a/SKILL.md': skillText('a') });
  await box.cli(['skills', 'push', dir]);
  writeFiles(dir, { 'a/notes.md': 'n', 'copy/SKILL.md': skillText('a', 'A.', 'Draft') });
  for (const damage of [() => writeFiles(dir, { 'a/SKILL.md': '' }), () => remove(dir, 'a/SKILL.md')]) {
    damage();
    expect((await box.run(['skills', 'push', dir])).stdout).toContain(`already taken by ${dir}/a`);
  }
  expect(await bodyOf(box, 'a')).toContain('Steps for a');
});

test('one folder can be pushed to two scopes, and brings back a removed skill', async () => {
  const box = sandbox();
  const dir = box.folder('a', { 'SKILL.md': skillText('a') });
  for (const scope of ['global', 'user']) await box.cli(['skills', 'push', dir, '--scope', scope]);
  append(join(dir, 'SKILL.md'), 'More.');
  for (const scope of ['global', 'user']) {
    expect(outline(await box.cli(['skills', 'push', dir, '--scope', scope]))).toEqual(['done push a']);
  }
  await box.cli(['skills', 'remove', 'a']);
  await box.cli(['skills', 'push', dir]);
  expect((await box.cli(['skills', 'show', 'a'])).skill.tier).toBe('user');
});

test('pull keeps local edits and foreign files, and restores a folder that was wiped', async () => {
  const box = sandbox();
  const dir = box.folder('a', { 'SKILL.md': skillText('a'), 'notes.md': 'n' });
  const original = snapshot(dir);
  await box.cli(['skills', 'push', dir]);
  const pull = (...flags) => box.run(['skills', 'pull', 'a', '--out', dir, '--json', ...flags]);
  for (const damage of [() => remove(dir), () => remove(dir, 'SKILL.md'), () => writeFiles(dir, { 'SKILL.md': '' })]) {
    damage();
    await pull();
    expect(snapshot(dir)).toEqual(original);
  }
  writeFiles(dir, { 'notes.md': 'mine', '.env': 'K=1' });
  expect(outline((await pull()).json)).toEqual(['held push a']);
  const { json } = await pull('--prefer', 'registry');
  expect(snapshot(dir)).toEqual({ ...original, '.env': 'K=1' });
  expect(read(json.changes[0].savedTo, 'notes.md')).toBe('mine');
});

test('pull into a folder of skills adds one beside them', async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('a', { 'SKILL.md': skillText('a') })]);
  const shelf = box.folder('many', { 'b/SKILL.md': skillText('b') });
  await box.cli(['skills', 'pull', 'a', '--out', shelf]);
  expect(Object.keys(snapshot(shelf))).toEqual(['a/SKILL.md', 'b/SKILL.md']);
});

test('pull swaps files and folders, keeps links and modes, and writes through no link that leads out', async () => {
  const box = sandbox();
  const outside = box.folder('outside');
  const dotfiles = box.folder('dotfiles', { 'a.md': skillText('a') });
  const dir = box.folder('a', { x: 'file', 'y/z': 'nested', private: { data: 'p', mode: 0o600 } });
  fs.symlinkSync(join(dotfiles, 'a.md'), join(dir, 'SKILL.md'));
  fs.symlinkSync(outside, join(dir, 'out'));
  await box.cli(['skills', 'push', dir]);
  await editInRegistry(box, 'a', (other) => {
    for (const name of ['x', 'y']) remove(other, name);
    writeFiles(other, { 'x/w': 'nested', y: 'file', private: 'q', 'SKILL.md': skillText('a', 'New.') });
  });
  await box.cli(['skills', 'pull', 'a', '--out', dir]);
  expect(snapshot(dir)).toEqual({ 'SKILL.md': skillText('a', 'New.'), private: 'q', 'x/w': 'nested', y: 'file' });
  expect(read(dotfiles, 'a.md')).toContain('New.');
  expect(fs.statSync(join(dir, 'private')).mode & 0o777).toBe(0o600);

  await editInRegistry(box, 'a', (other) => writeFiles(other, { 'out/planted': 'x', y: 'later' }));
  const blocked = await box.run(['skills', 'pull', 'a', '--out', dir]);
  expect([blocked.code, fs.readdirSync(outside), read(dir, 'y')]).toEqual([1, [], 'file']);
  expect(blocked.stdout).toContain(`${dir}/out: This is in the way`);
});

test('a new skill passes validation, and is never written over', async () => {
  const box = sandbox();
  const { file } = await box.cli(['skills', 'new', 'Code Review', '--description', 'Use when: a "diff" is #1']);
  expect(await box.cli(['skills', 'validate', '.', '--strict'])).toMatchObject({ checked: 1, problems: [] });
  expect((await box.run(['skills', 'new', 'code-review'])).stderr).toContain('already exists');
  fs.writeFileSync(file, skillText('Other'));
  const invalid = await box.run(['skills', 'validate', '.']);
  expect([invalid.code, invalid.stdout]).toEqual([1, expect.stringContaining('code-review/SKILL.md:2: The name')]);
});

test("a copy pulled from a client's folder is pushed as a record of its own", async () => {
  const box = sandbox();
  writeFiles(box.project, { '.claude/skills/a/SKILL.md': skillText('a') });
  await box.cli(['skills', 'pull', 'a']);
  append(join(box.project, 'a/SKILL.md'), 'More.');
  await box.cli(['skills', 'push', 'a']);
  expect((await box.cli(['skills', 'show', 'a'])).skill).toMatchObject({ source_mode: 'mirrored', tier: 'workspace' });
});
