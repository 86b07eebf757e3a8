import {
  chmodSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';

const skillsAt = (...paths) =>
  Object.fromEntries(paths.map((path) => [`${path}/SKILL.md`, skillText(path.split('/').at(-1))]));
const listed = async (agent) =>
  (await agent.ok('skills_list')).skills.map(({ name, description }) => `${name}: ${description}`);

test("every client's folders appear, the checkout's above the home directory's", async () => {
  const box = sandbox();
  const user = [
    '.claude',
    '.agents',
    '.codex',
    '.gemini',
    '.config/opencode',
    '.opencode',
    '.cursor',
    '.copilot',
    '.config/devin',
    '.codeium/windsurf',
  ];
  const project = ['.claude', '.agents', '.codex', '.gemini', '.opencode', '.cursor', '.github', '.devin', '.windsurf'];
  writeFiles(box.userHome, skillsAt(...user.map((dir, at) => `${dir}/skills/user-${at}`), '.claude/skills/both'));
  writeFiles(
    box.project,
    skillsAt(
      ...project.map((dir, at) => `${dir}/skills/project-${at}`),
      'web/.agents/skills/both',
      'api/.agents/skills/sibling',
    ),
  );
  box.git(box.project, 'init');
  const agent = await box.agent({ cwd: join(box.project, 'web') });
  const { skills } = await agent.ok('skills_list');
  expect(skills.filter(({ tier }) => tier === 'global')).toHaveLength(user.length);
  expect(skills.filter(({ tier }) => tier === 'workspace')).toHaveLength(project.length + 1);
  expect((await agent.ok('skill_read', { ref: 'both' })).path).toBe(join(box.project, 'web/.agents/skills/both'));

  const moved = box.folder('claude-config', skillsAt('skills/moved'));
  const elsewhere = await box.agent({ cwd: box.folder('elsewhere'), env: { CLAUDE_CONFIG_DIR: moved } });
  expect((await listed(elsewhere)).filter((line) => !line.startsWith('user-'))).toEqual(['moved: Explains moved.']);
});

test('a read is never stale, even of a same-sized edit within one tick of the clock', async () => {
  const box = sandbox();
  const file = join(writeFiles(box.project, skillsAt('.claude/skills/notes')), '.claude/skills/notes/SKILL.md');
  const agent = await box.agent();
  for (let edit = 100; edit < 140; edit++) {
    writeFileSync(file, skillText('notes', `Edit ${edit}`));
    expect(await agent.ok('skill_read', { ref: 'notes' })).toMatchObject({
      description: `Edit ${edit}`,
      markdown: readFileSync(file, 'utf8'),
    });
  }
  rmSync(file);
  expect((await agent.call('skill_read', { ref: 'notes' })).error.code).toBe('SKILL_NOT_FOUND');
});

test('a new root, an edit, a branch switch and a swapped root show with no restart', async () => {
  const box = sandbox();
  const root = join(box.project, '.agents/skills');
  box.git(box.project, 'init');
  const agent = await box.agent();
  expect(await listed(agent)).toEqual([]);
  writeFiles(root, skillsAt('first'));
  await expect.poll(() => listed(agent)).toEqual(['first: Explains first.']);
  box.git(box.project, 'add', '.');
  box.git(box.project, 'commit', '-m', 'Add a skill');
  box.git(box.project, 'checkout', '-b', 'feature');
  writeFiles(root, { 'first/SKILL.md': skillText('first', 'Edited'), ...skillsAt('deep/er/second') });
  box.git(box.project, 'add', '.');
  box.git(box.project, 'commit', '-m', 'Change the skills');
  await expect.poll(() => listed(agent)).toEqual(['first: Edited', 'second: Explains second.']);
  box.git(box.project, 'checkout', 'main');
  await expect.poll(() => listed(agent)).toEqual(['first: Explains first.']);
  renameSync(root, join(box.root, 'old'));
  renameSync(box.folder('new', skillsAt('third')), root);
  await expect.poll(() => listed(agent)).toEqual(['third: Explains third.']);
});

test('a broken skill hides no other, and a read, status and explain name the file', async () => {
  const box = sandbox();
  writeFiles(box.project, {
    ...skillsAt('.claude/skills/fine'),
    '.claude/skills/broken/SKILL.md': '---\nname: broken\n',
  });
  const agent = await box.agent();
  expect(await listed(agent)).toEqual(['fine: Explains fine.']);
  const problem = { severity: 'error', file: join(box.project, '.claude/skills/broken/SKILL.md') };
  const { error } = await agent.call('skill_read', { ref: 'broken' });
  expect(error).toMatchObject({ code: 'SKILL_NOT_FOUND', message: expect.stringContaining(`${problem.file}: `) });
  expect((await box.cli(['status'])).problems).toMatchObject([problem]);
  expect((await box.cli(['skills', 'explain', 'broken'])).problems).toMatchObject([problem]);
});

test("a checkout's links reach a skill's folder and nothing else", async () => {
  const box = sandbox();
  const outside = box.folder('outside', { 'secret.txt': 'example-secret', ...skillsAt('linked', 'nested/hidden') });
  const root = writeFiles(join(box.project, '.claude/skills'), { ...skillsAt('own'), 'thief/readme.txt': '' });
  symlinkSync(join(outside, 'linked'), join(root, 'linked'));
  symlinkSync(join(outside, 'nested'), join(root, 'nested'));
  symlinkSync(join(outside, 'secret.txt'), join(root, 'own/notes.txt'));
  symlinkSync(join(outside, 'secret.txt'), join(root, 'thief/SKILL.md'));
  const agent = await box.agent();
  expect(await listed(agent)).toEqual(['linked: Explains linked.', 'own: Explains own.']);
  expect((await agent.call('skills_get_file', { name: 'own', path: 'notes.txt' })).error.code).toBe(
    'RESOURCE_NOT_FOUND',
  );
});

test.runIf(process.platform === 'linux')(
  'a pack of 30,000 files costs no descriptors, and watches end with the last agent',
  async () => {
    const box = sandbox();
    const { pid } = await box.cli(['start']);
    const descriptors = () => readdirSync(`/proc/${pid}/fdinfo`);
    const watches = () =>
      descriptors().flatMap((fd) => {
        try {
          return readFileSync(`/proc/${pid}/fdinfo/${fd}`, 'utf8').match(/^inotify/gm) ?? [];
        } catch {
          return [];
        }
      }).length;
    const before = descriptors().length;
    const data = Object.fromEntries(Array.from({ length: 30_000 }, (_, at) => [`data/${at % 100}/${at}.txt`, '']));
    const pack = writeFiles(join(box.project, '.claude/skills/pack'), { 'SKILL.md': skillText('pack'), ...data });
    const agent = await box.agent();
    expect(await agent.ok('skill_read', { ref: 'pack' })).toMatchObject({
      path: pack,
      warning: expect.stringContaining('limit'),
    });
    await expect.poll(watches).toBeGreaterThan(0);
    expect(watches()).toBeLessThan(5);
    expect(descriptors().length).toBeLessThan(before + 5);
    await agent.client.close();
    await expect.poll(watches).toBe(0);
    expect((await box.cli(['status'])).watches).toEqual([]);
  },
);

test('a subskill shows when its SKILL.md is saved into a folder that was already there', async () => {
  const box = sandbox();
  const dir = writeFiles(join(box.project, '.claude/skills/tea'), {
    'SKILL.md': skillText('tea'),
    'subskills/green/notes.txt': 'soon',
  });
  const agent = await box.agent();
  expect((await agent.ok('skill_read', { ref: 'tea' })).subskills).toBeUndefined();
  writeFiles(dir, { 'subskills/green/SKILL.md': skillText('green') });
  expect((await agent.ok('skill_read', { ref: 'tea/green' })).markdown).toBe(skillText('green'));
});

test("a skill that lies in several clients' folders is offered to none of those clients again", async () => {
  const box = sandbox();
  for (const folder of ['.claude', '.agents'])
    writeFiles(box.project, { [`${folder}/skills/oolong/SKILL.md`]: skillText('oolong') });
  const instructions = async (client) => (await box.agent({ args: ['--client', client] })).client.getInstructions();
  expect(await instructions('claude-code')).not.toContain('oolong');
  expect(await instructions('codex')).not.toContain('oolong');
  expect(await instructions('claude-desktop')).toContain('oolong');
});

test('in a folder too large to watch, a read sees an edit and a rename at once', async () => {
  const box = sandbox();
  const root = join(box.userHome, '.claude/skills');
  for (let at = 0; at <= 1000; at++) writeFiles(root, { [`s${at}/SKILL.md`]: skillText(`s${at}`) });
  const agent = await box.agent();
  expect((await agent.ok('skills_search', { query: 'reworded' })).skills).toEqual([]);
  writeFiles(root, { 's5/SKILL.md': skillText('s5', 'Reworded.') });
  expect((await agent.ok('skill_read', { ref: 's5' })).description).toBe('Reworded.');
  expect((await agent.ok('skills_list', { name: 's5' })).skills).toMatchObject([{ description: 'Reworded.' }]);
  expect((await agent.ok('skills_search', { query: 'reworded' })).skills).toMatchObject([{ name: 's5' }]);
  writeFiles(root, { 's5/SKILL.md': skillText('renamed') });
  expect((await agent.call('skill_read', { ref: 's5' })).error.code).toBe('SKILL_NOT_FOUND');
  await agent.ok('skill_read', { ref: 'renamed' });
});

test.skipIf(process.getuid() === 0)('a file that may not be read does not hide its skill', async () => {
  const box = sandbox();
  writeFiles(join(box.project, '.claude/skills/tea'), {
    'SKILL.md': skillText('tea'),
    'locked.txt': { data: 'x', mode: 0o200 },
  });
  const { markdown, warning } = await (await box.agent()).ok('skill_read', { ref: 'tea' });
  expect(markdown).toBe(skillText('tea'));
  expect(warning).toContain('locked.txt');
});

test('a read sees every change among the files of a skill that it has read before', async () => {
  const box = sandbox();
  const dir = writeFiles(join(box.project, '.claude/skills/kit'), { 'SKILL.md': skillText('kit'), 'bin/run': 'one' });
  const agent = await box.agent();
  const key = `-----BEGIN PRIVATE KEY-----\n${'A'.repeat(64)}\n`;
  for (const [change, expected] of [
    [() => writeFiles(dir, { 'bin/run': 'longer' }), ['bin/run 6']],
    [() => chmodSync(join(dir, 'bin/run'), 0o755), ['bin/run 6 x']],
    [() => mkdirSync(join(dir, 'bin/more')), ['bin/run 6 x']],
    [() => writeFiles(dir, { 'bin/more/new': 'ab' }), ['bin/more/new 2', 'bin/run 6 x']],
    [() => writeFiles(dir, { 'bin/run': key }), ['bin/more/new 2']],
    [() => writeFiles(dir, { 'bin/run': 'safe' }), ['bin/more/new 2', 'bin/run 4 x']],
    [() => rmSync(join(dir, 'bin/more/new')), ['bin/run 4 x']],
  ]) {
    // Only a folder that has been still for a tick of the clock is remembered.
    await new Promise((resolve) => setTimeout(resolve, 60));
    await agent.ok('skill_read', { ref: 'kit' });
    change();
    const { resources } = await agent.ok('skill_read', { ref: 'kit' });
    const shown = resources.map(({ path, size, executable }) => `${path} ${size}${executable ? ' x' : ''}`);
    expect(shown).toEqual(expected);
  }
});

test('a read sees every change to the SKILL.md of a skill that it has read before', async () => {
  const box = sandbox();
  const file = join(writeFiles(join(box.project, '.claude/skills'), skillsAt('kit')), 'kit/SKILL.md');
  const agent = await box.agent();
  const text = (word) => `---\nname: kit\ndescription: ${word}\n---\nSay "${word}" 周.\n`;
  const replace = (bytes) => {
    writeFileSync(`${file}~`, bytes);
    renameSync(`${file}~`, file);
  };
  for (const [save, word] of [
    [() => writeFileSync(file, text('one')), 'one'],
    [() => writeFileSync(file, text('two')), 'two'],
    [() => replace(text('one')), 'one'],
    [() => writeFileSync(file, `\ufeff${text('six')}`), 'six'],
    [() => replace(Buffer.from(`\ufeff${text('ten')}`, 'utf16le')), 'ten'],
  ]) {
    save();
    // The second read remembers the folder, which has by then been still for a tick, and the third relies on that.
    for (const pauseMs of [0, 60, 0]) {
      await new Promise((resolve) => setTimeout(resolve, pauseMs));
      expect(await agent.ok('skill_read', { ref: 'kit' })).toMatchObject({ description: word, markdown: text(word) });
    }
  }
});
