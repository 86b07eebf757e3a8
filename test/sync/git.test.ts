import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseGitAddress, withoutCredentials } from '../../cli/git/address.ts';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { bodyOf, editInRegistry, outline, refsOf, remove, snapshot } from './support.ts';

function repository(box, names) {
  const dir = box.folder('hub/acme/skills');
  box.git(dir, 'init');
  const commit = (files) => {
    box.git(writeFiles(dir, files), 'add', '-A');
    box.git(dir, 'commit', '-m', 'Change');
    return box.git(dir, 'rev-parse', 'HEAD');
  };
  return { dir, commit, first: commit(edition(names, 'One')) };
}

const edition = (names, body) =>
  Object.fromEntries(names.map((n) => [`pack/${n}/SKILL.md`, skillText(n, 'Does it.', body)]));
const update = async (box, ...flags) => (await box.run(['skills', 'update', '--json', ...flags])).json;

test.each([
  ['acme/skills', 'https://github.com/acme/skills'],
  ['github.com/acme/skills.git', 'https://github.com/acme/skills'],
  ['acme/skills/pack/a@v1', 'https://github.com/acme/skills', 'v1', 'pack/a'],
  ['https://github.com/acme/skills/blob/main/my%20pack/SKILL.md', 'https://github.com/acme/skills', 'main', 'my pack'],
  ['https://git.example.invalid/a/b/c/-/tree/dev/pack', 'https://git.example.invalid/a/b/c', 'dev', 'pack'],
  ['git@git.example.invalid:acme/skills.git#v2', 'git@git.example.invalid:acme/skills.git', 'v2'],
])('reads the address %s', (text, url, ref, subfolder) => {
  expect(parseGitAddress(text, {})).toEqual({ url, ref, subfolder });
});

test('options and transport helpers are no addresses, and a token is dropped from one', () => {
  for (const text of ['--upload-pack=x', 'ext::sh -c x', 'word'])
    expect(() => parseGitAddress(text, {})).toThrow(/not a git URL/);
  expect(withoutCredentials('https://me:p@ss@git.example.invalid/a')).toBe('https://git.example.invalid/a');
});

test('update shows and applies what changed upstream, and keeps local edits and removals', async () => {
  const box = sandbox();
  const { dir, commit, first } = repository(box, ['both', 'dropped', 'gone', 'mine', 'theirs']);
  expect((await box.cli(['skills', 'add', dir])).commit).toBe(first);
  for (const name of ['both', 'mine']) await editInRegistry(box, name, 'My edit.');
  await box.cli(['skills', 'remove', 'dropped']);
  remove(dir, 'pack/gone');
  commit(edition(['both', 'dropped', 'new', 'theirs'], 'Two'));

  const preview = await box.run(['skills', 'update', '--dry-run']);
  expect(preview.stdout).toMatch(/would update default\/theirs.*-One\n\+Two/s);
  expect(await bodyOf(box, 'theirs')).toContain('One');
  const applied = await update(box);
  expect(outline(applied.reports[0]).sort()).toEqual([
    'done push new',
    'done push theirs',
    'held conflict both',
    'held pull gone',
    'held pull mine',
  ]);
  expect([applied.ok, await bodyOf(box, 'both')]).toEqual([false, expect.stringContaining('My edit.')]);

  expect((await update(box, '--prefer', 'upstream', '--prune')).ok).toBe(true);
  expect(await refsOf(box)).toEqual(['both', 'mine', 'new', 'theirs'].map((name) => `default/${name}`));
  expect([await bodyOf(box, 'both'), await bodyOf(box, 'mine')].join()).toMatch(/Two.*My edit/s);
});

test('a conflict that is settled for the local copy stays settled', async () => {
  const box = sandbox();
  const { dir, commit } = repository(box, ['a']);
  await box.cli(['skills', 'add', dir]);
  await editInRegistry(box, 'a', 'My edit.');
  commit(edition(['a'], 'Two'));
  await box.cli(['skills', 'update', '--prefer', 'local']);
  await box.cli(['skills', 'update']);
  expect(await bodyOf(box, 'a')).toContain('My edit.');
});

test('add takes the shorthand, a ref, a folder and chosen skills', async () => {
  const box = sandbox();
  const { dir, commit, first } = repository(box, ['a', 'b']);
  box.git(dir, 'tag', '-a', 'v1', '-m', 'v1');
  commit({ ...edition(['a', 'b'], 'Two'), 'other/c/SKILL.md': skillText('c') });
  box.git(dir, 'config', '--global', `url.file://${box.root}/hub/.insteadOf`, 'https://github.com/');
  await box.cli(['skills', 'add', 'acme/skills@v1', '--skill', 'a']);
  await box.cli(['skills', 'add', dir, '--ref', first.slice(0, 8), '--path', 'pack/b', '--group', 'pinned']);
  await box.cli(['skills', 'add', 'acme/skills/other']);
  commit({ 'other/c/SKILL.md': skillText('c', 'C.', 'Three') });
  expect((await update(box, 'c')).reports.flatMap(outline)).toEqual(['done push c']);
  expect((await update(box)).reports.flatMap(outline)).toEqual([]);
  expect([await refsOf(box), await bodyOf(box, 'a')]).toEqual([
    ['default/a', 'pinned/b', 'default/c'],
    expect.stringContaining('One'),
  ]);
  expect((await box.run(['skills', 'add', dir, '--skill', 'z'])).stdout).toContain('no skill named z');
  expect((await box.run(['skills', 'add', dir, '--ref', 'nope'])).stderr).toContain('nope');
  expect((await box.run(['skills', 'add', dir, '--path', '../..'])).code).toBe(1);
});

test("a repository's links, hooks, filters and submodules reach nothing outside it", async () => {
  const box = sandbox();
  const outside = box.folder('outside', { 'SKILL.md': skillText('outside'), 'secret.txt': 'private' });
  const { dir, commit, first } = repository(box, ['a']);
  fs.symlinkSync(outside, join(dir, 'pack/linked'));
  fs.symlinkSync(join(outside, 'secret.txt'), join(dir, 'pack/a/notes.txt'));
  fs.symlinkSync(join(outside, 'SKILL.md'), join(box.folder('hub/acme/skills/pack/b'), 'SKILL.md'));
  commit({ '.gitattributes': '* filter=mark eol=crlf\n' });
  box.git(dir, 'update-index', '--add', '--cacheinfo', `160000,${first},pack/module`);
  box.git(dir, 'commit', '-m', 'Add a submodule');
  const marker = join(box.root, 'ran');
  const hooks = box.folder('hooks', { 'post-checkout': { data: `#!/bin/sh\ntouch ${marker}\n`, mode: 0o755 } });
  box.git(dir, 'config', '--global', 'core.hooksPath', hooks);
  box.git(dir, 'config', '--global', 'filter.mark.smudge', `touch ${marker}; cat`);

  const { json } = await box.run(['skills', 'add', dir, '--json']);
  const named = json.problems.map(({ file }) => file.slice(dir.length + '/pack/'.length));
  expect(named.sort()).toEqual(['a/notes.txt', 'b/SKILL.md', 'linked', 'module']);
  await box.cli(['skills', 'materialize', 'out']);
  expect(snapshot(join(box.project, 'out'))).toEqual({ 'a/SKILL.md': skillText('a', 'Does it.', 'One') });
  expect(fs.existsSync(marker)).toBe(false);
});

test('update tells new skills from changed ones, names submodules, and takes a repository named beside a skill', async () => {
  const box = sandbox();
  const repository = box.folder('upstream', { 'a/SKILL.md': skillText('a') });
  const commit = (...gitlink) => {
    box.git(repository, 'add', '--all');
    if (gitlink.length > 0) box.git(repository, 'update-index', '--add', '--cacheinfo', ...gitlink);
    box.git(repository, 'commit', '--message', 'Change');
  };
  box.git(repository, 'init');
  commit();
  await box.cli(['skills', 'add', repository]);
  box.folder('upstream', { 'a/SKILL.md': skillText('a', 'Newer.'), 'b/SKILL.md': skillText('b') });
  commit('160000', '1'.repeat(40), 'vendor');
  const { stdout } = await box.run(['skills', 'update', 'a', repository]);
  expect(stdout).toContain('1 updated, 1 added');
  expect(stdout).toContain('vendor: This is a submodule');
});
