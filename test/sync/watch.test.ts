import fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { describe, expect, onTestFinished, test } from 'vitest';
import { probeSkills } from '../../daemon/sync/folder-watch.ts';
import { followPath } from '../../daemon/sync/watch-loop.ts';
import { skillText, tempTree, writeTree } from '../folders/tree.ts';
import { sandbox } from '../support/sandbox.ts';
import { remove } from './support.ts';

/** Well short of the sweep, so that only an event can have brought the change. */
const BY_EVENT = { timeout: 12_000, interval: 20 };

function follow(path, probe) {
  const counts = { looks: 0, runs: 0 };
  const controller = new AbortController();
  const counted = () => ++counts.looks && probe(path);
  const ended = followPath(path, controller.signal, async () => ++counts.runs > 0, probe && counted).catch(() => {});
  onTestFinished(() => {
    controller.abort();
    return ended;
  });
  async function idle() {
    for (let before = -1; before !== counts.looks + counts.runs; await setTimeout(800)) {
      before = counts.looks + counts.runs;
    }
  }
  async function notices(change) {
    await idle();
    const { runs } = counts;
    change();
    await expect.poll(() => counts.runs, BY_EVENT).toBeGreaterThan(runs);
  }
  return { counts, idle, notices };
}

describe.each([
  ['a few', 0],
  ['very many', 1100],
])('among %s folders', (_, padding) => {
  test('events bring every kind of change, and an idle watch does not look', { timeout: 90_000 }, async () => {
    const base = tempTree({ 'root/a/SKILL.md': skillText('a'), 'far/SKILL.md': skillText('far'), 'home/x': '' });
    const root = join(base, 'root');
    for (let index = 0; index < padding; index++) fs.mkdirSync(join(root, `empty${index}`));
    fs.symlinkSync(join(base, 'far'), join(root, 'far'));
    const { counts, idle, notices } = follow(root, (path) => probeSkills(path, join(base, 'home')));
    await expect.poll(() => counts.runs, BY_EVENT).toBe(1);

    await notices(() => writeTree(root, { 'a/deep/er/x': 'new' }));
    await notices(() => writeTree(root, { 'a/deep/er/x': 'edited' }));
    await notices(() => writeTree(base, { 'far/SKILL.md': skillText('far', 'Through a link.') }));
    await notices(() => {
      remove(root, 'a');
      writeTree(root, { 'a/SKILL.md': skillText('a', 'Made anew.') });
    });
    await notices(() => writeTree(root, { 'a/SKILL.md': skillText('a', 'Edited.') }));
    await idle();
    const { looks } = counts;
    await setTimeout(2500);
    expect(counts.looks).toBe(looks);

    await notices(() => {
      fs.renameSync(root, join(base, 'old'));
      fs.cpSync(join(base, 'old'), root, { recursive: true });
    });
    await notices(() => writeTree(root, { 'a/SKILL.md': skillText('a', 'After the swap.') }));
  });
});

test('a linked config file is followed through atomic saves and a removal', { timeout: 60_000 }, async () => {
  const base = tempTree({ 'dotfiles/servers.json': '{}' });
  const [link, file] = [join(base, '.mcp.json'), join(base, 'dotfiles/servers.json')];
  fs.symlinkSync(file, link);
  const { counts, notices } = follow(link);
  await expect.poll(() => counts.runs, BY_EVENT).toBe(1);
  await notices(() => {
    fs.writeFileSync(`${file}.new`, '{ }');
    fs.renameSync(`${file}.new`, file);
  });
  await notices(() => fs.appendFileSync(file, '\n'));
  await notices(() => remove(file));
  await notices(() => fs.writeFileSync(file, '{}'));
});

test.skipIf(process.platform !== 'linux')('descriptors stay flat for a pack of many files', async () => {
  const files = Array.from({ length: 3000 }, (_, index) => [`s${index % 30}/d${index % 4}/f${index}.md`, 'x']);
  const entries = Array.from({ length: 30 }, (_, index) => [`s${index}/SKILL.md`, skillText(`s${index}`)]);
  const [root, home] = [tempTree(Object.fromEntries([...files, ...entries])), tempTree({ x: '' })];
  const open = () => fs.readdirSync('/proc/self/fd').length;
  const before = open();
  await follow(root, (path) => probeSkills(path, home)).notices(() => writeTree(root, { 's0/d0/f0.md': 'y' }));
  expect(open() - before).toBeLessThan(5);
});

test('a fault that a push reported leaves status once a watch has pushed the mended file', async () => {
  const box = sandbox();
  const dir = box.folder('skills', { 'a/SKILL.md': '---\nname: a\n' });
  for (const command of ['push', 'watch']) expect((await box.run(['skills', command, dir])).code).toBe(1);
  writeTree(dir, { 'a/SKILL.md': skillText('a') });
  await expect.poll(async () => (await box.cli(['status'])).problems).toEqual([]);
});
