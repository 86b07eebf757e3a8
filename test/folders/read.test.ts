import { execFileSync } from 'node:child_process';
import { generateKeyPairSync } from 'node:crypto';
import fs from 'node:fs';
import { basename, join, relative, resolve } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkSkillFiles, encodingOf, hashFiles, pathFault } from '../../daemon/folders/files.ts';
import { findSkillFolders } from '../../daemon/folders/find.ts';
import { listSkillFiles, readSkillFolder, readSkillSummary } from '../../daemon/folders/read.ts';
import { scanSkills } from '../../daemon/folders/scan.ts';
import { validateSkills } from '../../daemon/folders/validate.ts';
import { skillText, tempTree, writeTree } from './tree.ts';

test('skills are found at any depth, each real folder once and under its own path', async () => {
  const root = tempTree({
    'a-alias': { link: 'deep/er/one' },
    'deep/er/one/SKILL.md': skillText('one'),
    'deep/er/one/example/SKILL.md': skillText('inner'),
    'deep/loop': { link: '..' },
    'two/Skill.md': skillText('two'),
    'node_modules/x/SKILL.md': skillText('x'),
    'env/pyvenv.cfg': '',
    'env/y/SKILL.md': skillText('y'),
    gone: { link: 'nowhere' },
  });
  const { dirs, problems } = await findSkillFolders(root, {});
  expect(dirs.map((dir) => relative(root, dir))).toEqual(['deep/er/one', 'two']);
  expect(problems).toMatchObject([{ file: join(root, 'gone'), message: expect.stringContaining('link') }]);
});

test("a link out of a checkout is followed only to a skill's folder", async () => {
  const root = tempTree({
    'outside/one/SKILL.md': skillText('one'),
    'outside/two/SKILL.md': skillText('two'),
    'repo/skills/direct': { link: '../../outside/one' },
    'repo/skills/wide': { link: '../../outside' },
    'repo/skills/file/SKILL.md': { link: '../../../outside/two/SKILL.md' },
  });
  const policy = { checkout: join(root, 'repo') };
  const { dirs, problems } = await findSkillFolders(join(root, 'repo/skills'), policy);
  expect(dirs.map((dir) => basename(dir))).toEqual(['file', 'direct']);
  expect(problems.map(({ file }) => basename(file))).toEqual(['wide']);
  await expect(readSkillFolder(dirs[0], policy)).rejects.toThrow(/leads out/);
  expect((await readSkillFolder(dirs[0], {})).id).toBe('two');
});

test('secrets, special files and links that leave the skill are left out, each with a warning', async () => {
  const { privateKey, publicKey } = generateKeyPairSync('ed25519');
  const root = tempTree({
    'private.txt': 'x',
    's/SKILL.md': skillText('s'),
    's/.env.local': 'A=1',
    's/.env.example': 'A=',
    's/deploy': privateKey.export({ type: 'pkcs8', format: 'pem' }),
    's/public.pem': publicKey.export({ type: 'spki', format: 'pem' }),
    's/run': { script: '#!/bin/sh' },
    's/to-env.txt': { link: '.env.local' },
    's/to-outside': { link: '../private.txt' },
    's/to-run': { link: 'run' },
    's/to-self': { link: '.' },
  });
  execFileSync('mkfifo', [join(root, 's/pipe')]);
  const { files, warnings } = await readSkillFolder(join(root, 's'), {});
  expect(files.map((file) => file.path + (file.executable ? '*' : '')).join(' ')).toBe(
    '.env.example SKILL.md public.pem run* to-run*',
  );
  expect(warnings.map(({ file }) => basename(file)).join(' ')).toBe(
    '.env.local deploy pipe to-env.txt to-outside to-self',
  );
});

test('a summary has the subskills, and a broken one does not take its parent down', async () => {
  const root = tempTree({
    'Tea Time/SKILL.md': Buffer.from('\uFEFF# Tea\r\n\r\nBrews\r\ntea.\r\n\r\nMore.', 'utf16le'),
    'Tea Time/subskills/Green/SKILL.md': 'Cooler water.',
    'Tea Time/subskills/void/SKILL.md': '',
  });
  const summary = await readSkillSummary(join(root, 'Tea Time'), {});
  expect(summary).toMatchObject({ id: 'tea-time', title: 'Tea Time', description: 'Brews tea.' });
  expect(summary.subskills).toMatchObject([{ id: 'green', entry: 'subskills/Green/SKILL.md' }]);
  expect(summary.warnings.at(-1).message).toMatch(/empty/);
});

test('a stamp changes with an edit that keeps the size', async () => {
  const root = tempTree({ 'SKILL.md': 'one' });
  const before = (await listSkillFiles(root, {})).files[0].stamp;
  writeTree(root, { 'SKILL.md': 'two' });
  expect((await listSkillFiles(root, {})).files[0].stamp).not.toBe(before);
});

test('one bad skill never hides another', async () => {
  const root = tempTree({
    'a/SKILL.md': skillText('x'),
    'b/SKILL.md': skillText('X'),
    'big/SKILL.md': 'x',
    'big/f.bin': '',
  });
  fs.truncateSync(join(root, 'big/f.bin'), 26 * 1024 * 1024);
  const found = [];
  for await (const { skill, problem } of scanSkills(root, {})) found.push(skill?.id ?? problem.message);
  expect(found).toEqual(['x', expect.stringContaining(`taken by ${root}/a`), expect.stringContaining('25 MiB')]);
});

test('validation names the file and the line', async () => {
  const root = tempTree({
    'good/SKILL.md': skillText('good'),
    'bad/SKILL.md': '---\ndescription: Use: now\nname: Bad\n---\nSee [x](references/x.md).\n',
  });
  const { checked, problems } = await validateSkills(root);
  expect(checked).toBe(2);
  expect(problems.map((p) => `${p.severity} ${relative(root, p.file)}:${p.line}`)).toEqual([
    'error bad/SKILL.md:2',
    'error bad/SKILL.md:3',
    'warning bad/SKILL.md:5',
  ]);
});

test('a set of files is refused for a duplicate, a file that is also a folder, or a limit', () => {
  const check = (paths) => () => checkSkillFiles(paths.map((path) => ({ path, size: 1 })));
  expect(check(['a', 'a'])).toThrow(/twice/);
  expect(check(['a/b/c', 'a/b'])).toThrow(/both a file and a folder/);
  expect(check(['x/.GIT/config'])).toThrow(/\.git/);
  expect(check(Array.from({ length: 2001 }, (_, index) => `f${index}`))).toThrow(/2000 files/);
});

test('no accepted path leaves its folder', () => {
  const path = fc.array(fc.constantFrom('a', '.', '..', '/', '\\', '\0', '.git', 'é', ' ')).map((p) => p.join(''));
  const property = fc.property(path, (text) => pathFault(text) !== undefined || resolve('/s', text) === `/s/${text}`);
  fc.assert(property, { seed: 5, numRuns: 5000 });
});

test('the content hash ignores order but not the executable bit; the encoding follows the content', () => {
  const [a, b] = ['a', 'b'].map((path) => ({ path, hash: path, executable: false }));
  expect(hashFiles([a, b])).toBe(hashFiles([b, a]));
  expect(hashFiles([a])).not.toBe(hashFiles([{ ...a, executable: true }]));
  expect([Buffer.from('é'), Buffer.from('é', 'latin1')].map(encodingOf)).toEqual(['utf8', 'base64']);
});
