import fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { append, BOTH, bodyOf, editInRegistry, outline, read, refsOf, remove, snapshot } from './support.ts';

async function synced(...names) {
  const box = sandbox();
  const dir = box.folder('skills', Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name)])));
  const sync = async (...flags) => (await box.run(['skills', 'sync', dir, '--json', ...flags])).json;
  await sync(...BOTH);
  return { box, dir, sync };
}

test('one-sided edits flow, a two-sided one keeps both, and a local file stays', async () => {
  const { box, dir, sync } = await synced('both', 'disk', 'store');
  for (const name of ['both', 'disk']) append(join(dir, name, 'SKILL.md'), 'On disk.\n');
  for (const name of ['both', 'store']) await editInRegistry(box, name, 'In the store.\n');
  writeFiles(dir, { 'store/.env': 'K=1', 'disk/new.md': 'new', 'README.md': 'mine' });
  const before = snapshot(dir);
  expect(outline(await sync())).toEqual(['held conflict both', 'planned push disk', 'planned pull store']);
  expect(snapshot(dir)).toEqual(before);
  expect(outline(await sync('--auto-pull'))).toEqual(['held conflict both', 'held push disk', 'done pull store']);

  const report = await sync(...BOTH);
  expect(report.ok).toBe(false);
  expect(report.changes[0].diff).toContain('-In the store.\n+On disk.');
  expect(snapshot(dir)).toEqual({ ...before, 'store/SKILL.md': `${skillText('store')}In the store.\n` });
  expect([await bodyOf(box, 'both'), await bodyOf(box, 'disk')].join()).toMatch(/In the store.*On disk/s);

  const [settled] = (await sync(...BOTH, '--prefer', 'registry')).changes;
  expect([read(dir, 'both/SKILL.md'), read(settled.savedTo, 'SKILL.md')].join()).toMatch(/In the store.*On disk/s);
  expect(await sync(...BOTH)).toMatchObject({ ok: true, changes: [], unchanged: 3 });
});

test('a folder that is missing, emptied or unreadable deletes nothing, even with --prune', async () => {
  const { box, dir, sync } = await synced('a', 'b');
  const original = snapshot(dir);
  const damages = [
    () => remove(dir),
    () => ['a', 'b'].map((name) => remove(dir, name)),
    () => remove(dir, 'a/SKILL.md'),
  ];
  for (const damage of damages) {
    damage();
    await sync('--auto-push', '--prune');
    expect(await refsOf(box)).toHaveLength(2);
    await sync(...BOTH, '--prune');
    expect(snapshot(dir)).toEqual(original);
  }
  writeFiles(dir, { 'a/SKILL.md': '---\nname: a\ndescr' });
  expect(await sync(...BOTH, '--prune', '--prefer', 'registry')).toMatchObject({ ok: false, changes: [] });
  expect([await refsOf(box), fs.readdirSync(dir)]).toEqual([
    ['default/a', 'default/b'],
    ['a', 'b'],
  ]);
});

test('deletions flow only with --prune, and take only the files of the skill', async () => {
  const { box, dir, sync } = await synced('a', 'b', 'c');
  remove(dir, 'a');
  writeFiles(dir, { 'b/.env': 'K=1' });
  await box.cli(['skills', 'remove', 'b']);
  expect(outline(await sync('--auto-push'))).toEqual(['held delete-disk b', 'held pull a']);
  expect(outline(await sync(...BOTH, '--prune'))).toEqual(['done delete-disk b', 'done delete-registry a']);
  expect([await refsOf(box), Object.keys(snapshot(dir))]).toEqual([['default/c'], ['b/.env', 'c/SKILL.md']]);
  await box.cli(['skills', 'restore', 'a']);
  expect(outline(await sync(...BOTH))).toEqual(['done pull a']);
});

test('a change of line ends or of the executable bit flows like any edit', async () => {
  const { box, dir, sync } = await synced('a', 'b');
  const toCrlf = (folder) => writeFiles(folder, { 'SKILL.md': read(folder, 'SKILL.md').replaceAll('\n', '\r\n') });
  toCrlf(join(dir, 'a'));
  await editInRegistry(box, 'b', toCrlf);
  expect(outline(await sync(...BOTH))).toEqual(['done push a', 'done pull b']);
  expect(read(dir, 'b/SKILL.md')).toContain('\r\n');
  expect((await sync(...BOTH)).changes).toEqual([]);
  fs.chmodSync(join(dir, 'a/SKILL.md'), 0o755);
  expect(outline(await sync(...BOTH))).toEqual(['done push a']);
});

test('a moved folder keeps its record, a copy does not take it, and a new name is a new skill', async () => {
  const { box, dir, sync } = await synced('b', 'c');
  fs.renameSync(join(dir, 'b'), join(dir, 'moved'));
  append(join(dir, 'moved/SKILL.md'), 'Edited.');
  expect(outline(await sync(...BOTH, '--prune'))).toEqual(['done push b']);
  writeFiles(dir, { 'a-copy/SKILL.md': skillText('c', 'A copy.') });
  expect((await sync(...BOTH)).problems.at(-1).message).toContain(`already taken by ${dir}/c`);
  remove(dir, 'a-copy');
  writeFiles(dir, { 'c/SKILL.md': skillText('d') });
  expect(outline(await sync(...BOTH, '--prune'))).toEqual(['done push d', 'done delete-registry c']);
  expect([await refsOf(box), (await sync(...BOTH)).changes]).toEqual([['default/b', 'default/d'], []]);
});

test('a skill that was moved and is half saved is not taken for deleted', async () => {
  const { box, dir, sync } = await synced('a', 'b');
  fs.renameSync(join(dir, 'a'), join(dir, 'moved'));
  writeFiles(dir, { 'moved/SKILL.md': '' });
  await sync(...BOTH, '--prune');
  expect(await refsOf(box)).toHaveLength(2);
});

test('skills of one name in two groups each get a folder, and go back to their own record', async () => {
  const box = sandbox();
  for (const group of ['go', 'py']) {
    await box.cli(['skills', 'push', box.folder(group, { 'SKILL.md': skillText('testing', group) }), '--group', group]);
  }
  await box.cli(['skills', 'sync', 'all', ...BOTH]);
  append(join(box.project, 'all/py-testing/SKILL.md'), 'More.');
  expect(outline(await box.cli(['skills', 'sync', 'all', ...BOTH]))).toEqual(['done push py/testing']);
});

test("an agent's edit of a pushed skill stands, and sync says how to take it", async () => {
  const { box, dir, sync } = await synced('a');
  await (await box.agent()).manage('skill.upsert', { groupId: 'default', id: 'a', markdown: 'By agent.' });
  const report = await sync(...BOTH);
  expect([report.changes, report.problems[0].message]).toEqual([[], expect.stringContaining('skills pull default/a')]);
  await box.cli(['skills', 'pull', 'a', '--out', join(dir, 'a')]);
  append(join(dir, 'a/SKILL.md'), 'By hand.');
  expect(await sync(...BOTH)).toMatchObject({ changes: [{ action: 'push', state: 'done' }] });
  expect(await bodyOf(box, 'a')).toMatch(/By agent.*By hand/s);
});

test('a watch pushes changes, reports a half-saved file, outlasts a restart and ends with unwatch', async () => {
  const box = sandbox();
  const dir = box.folder('skills', { 'a/SKILL.md': skillText('a'), 'b/SKILL.md': skillText('b') });
  await box.cli(['skills', 'watch', dir, '--workspace', 'shop', '--prune']);
  const body = () => bodyOf(box, 'a', '--workspace', 'shop');
  writeFiles(dir, { 'a/SKILL.md': '---\nname: a\n' });
  await expect.poll(async () => (await box.cli(['status'])).problems[0]?.message).toContain('no closing');
  expect(await body()).toContain('Steps for a');

  await box.killDaemons();
  writeFiles(dir, { 'a/SKILL.md': skillText('a', 'A.', 'Saved.') });
  await expect.poll(body).toContain('Saved.');
  await expect
    .poll(() => box.cli(['status']))
    .toMatchObject({
      problems: [],
      watches: [{ kind: 'skills', path: dir, lastResult: '1 pushed, 1 unchanged' }],
    });

  await box.cli(['skills', 'unwatch', dir]);
  expect((await box.cli(['status'])).watches).toEqual([]);
  expect((await box.run(['skills', 'unwatch', dir])).stderr).toContain('not watched');
});

test.each(['push', 'pull'])(
  'kill -9 in the middle of a %s leaves no half skill, and a rerun ends right',
  async (way) => {
    const box = sandbox();
    const names = Array.from({ length: 500 }, (_, index) => `s${1000 + index}`);
    const tree = (edition) =>
      Object.fromEntries(
        names.flatMap((name) => [
          [`${name}/SKILL.md`, skillText(name, edition)],
          [`${name}/data.txt`, edition],
        ]),
      );
    const [source, mirror] = [box.folder('source', tree('old')), join(box.root, 'mirror')];
    for (const dir of [source, mirror]) await box.cli(['skills', 'sync', dir, ...BOTH]);
    writeFiles(source, tree('new'));
    if (way === 'pull') await box.cli(['skills', 'push', source]);
    const { pid } = await box.cli(['status']);
    const store = join(box.home, 'store.mdb');
    const writtenAt = fs.statSync(store).mtimeMs;
    const begun = () =>
      way === 'pull' ? read(mirror, 's1000/data.txt') === 'new' : fs.statSync(store).mtimeMs !== writtenAt;
    const interrupted = box.run(['skills', 'sync', way === 'pull' ? mirror : source, ...BOTH]);
    for (const deadline = Date.now() + 30_000; !begun() && Date.now() < deadline; );
    process.kill(pid, 'SIGKILL');
    expect((await interrupted).code).toBe(1);

    await box.cli(['skills', 'sync', mirror]);
    const files = snapshot(mirror);
    expect(names.filter((name) => files[`${name}/SKILL.md`] !== skillText(name, files[`${name}/data.txt`]))).toEqual(
      [],
    );
    for (const dir of [source, mirror]) await box.cli(['skills', 'sync', dir, ...BOTH]);
    expect(snapshot(mirror)).toEqual(tree('new'));
    expect(fs.readdirSync(mirror, { recursive: true })).toHaveLength(names.length * 3);
  },
);

test.skipIf(process.getuid() === 0)(
  'a folder that may not be read or written is reported, and deletes nothing',
  async () => {
    const { box, dir, sync } = await synced('a', 'b', 'c');
    await editInRegistry(box, 'b', 'Newer.');
    fs.chmodSync(join(dir, 'a'), 0);
    fs.chmodSync(join(dir, 'b'), 0o555);
    const report = await sync(...BOTH, '--prune');
    for (const name of ['a', 'b']) fs.chmodSync(join(dir, name), 0o755);
    expect(report).toMatchObject({ ok: false, changes: [], unchanged: 1 });
    expect(report.problems.map(({ file, message }) => `${file} ${message}`)).toEqual(
      ['a', 'b'].map((name) => expect.stringContaining(`${dir}/${name} Permission denied`)),
    );
    expect(outline(await sync(...BOTH, '--prune'))).toEqual(['done pull b']);
  },
);

test('a link that points at nothing is named, and nothing is written through it', async () => {
  const { box } = await synced('a');
  fs.symlinkSync('unmounted', join(box.project, 'link'));
  expect((await box.run(['skills', 'sync', 'link', ...BOTH])).stderr).toContain('points at nothing');
  expect(fs.readdirSync(box.project)).toEqual(['link']);
});
