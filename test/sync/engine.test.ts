import fs from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import pino from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadedFile } from '../../daemon/folders/files.ts';
import { summariseSkill } from '../../daemon/folders/summary.ts';
import { openLibrary } from '../../daemon/library.ts';
import { Store } from '../../daemon/store/store.ts';
import { inspect } from '../../daemon/sync/disk.ts';
import { flush, flushFileSystems } from '../../daemon/sync/flush.ts';
import { planEdit, stageEdit } from '../../daemon/sync/folder-edit.ts';
import { syncFolder } from '../../daemon/sync/folder-sync.ts';
import { recoverWrites } from '../../daemon/sync/journal.ts';
import { LocalRegistry } from '../../daemon/sync/local-registry.ts';
import { materialize } from '../../daemon/sync/materialize.ts';
import { openSyncTables } from '../../daemon/sync/tables.ts';
import { skillText, tempTree, writeTree } from '../folders/tree.ts';
import { outline, read, snapshot } from './support.ts';

vi.mock('../../daemon/sync/flush.ts', { spy: true });

async function engine() {
  const base = tempTree({ 'home/.keep': '' });
  const store = await Store.open(join(base, 'home'));
  onTestFinished(() => store.close());
  const library = openLibrary(store, pino({ enabled: false }));
  const tables = openSyncTables(store);

  /** A folder and a workspace of one name. */
  async function place(workspace) {
    const { signal } = new AbortController();
    const registry = await LocalRegistry.open(library, {
      user: 'owner',
      role: 'admin',
      kind: 'person',
      via: 'test',
      workspace,
      signal,
    });
    const [root, shelves] = [join(base, workspace), await registry.shelves('workspace')];
    fs.mkdirSync(root);
    const env = { ...tables, registry, home: store.home, signal, progress() {} };
    const sync = (policy) => syncFolder(env, { root, shelves, mirror: true, push: true, pull: true, ...policy });
    async function stored(name) {
      const [head] = await registry.list(shelves[0], name);
      return { head, files: head ? await registry.files(head) : [] };
    }
    /** Undefined content removes the record. */
    async function put(name, content) {
      const files = Object.entries(content ?? {}).map(([path, text]) => loadedFile(path, Buffer.from(text), false));
      const skill = content && { ...(await summariseSkill(name, files, [])), files };
      const key = { ...shelves[0], group: 'default', name, source: 'mirrored' };
      await registry.write([{ key, expected: (await stored(name)).head?.contentHash, skill }]);
    }
    return { root, env, sync, stored, put };
  }
  return { place, tables };
}

const NAMES = ['a', 'b', 'c'];
const name = fc.constantFrom(...NAMES);
const side = fc.constantFrom('disk', 'registry');
const step = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({ kind: fc.constant('edit'), side, name, file: fc.constantFrom('SKILL.md', 'x', 'd/y') }),
  },
  { weight: 1, arbitrary: fc.record({ kind: fc.constant('delete'), side, name }) },
  {
    weight: 3,
    arbitrary: fc.record({
      kind: fc.constant('sync'),
      push: fc.boolean(),
      pull: fc.boolean(),
      prune: fc.boolean(),
      prefer: fc.constantFrom(undefined, undefined, 'local', 'registry'),
    }),
  },
);

test('under random edits, deletions and syncs no edit is lost, and a second sync has nothing to do', async () => {
  const { place } = await engine();
  let runs = 0;
  const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 25 }), async (steps) => {
    const { root, sync, stored, put } = await place(`run${runs++}`);
    const contentOf = async (where, skill) => {
      if (where === 'disk') return fs.existsSync(join(root, skill)) ? snapshot(join(root, skill)) : {};
      return Object.fromEntries((await stored(skill)).files.map((file) => [file.path, String(file.bytes)]));
    };
    const all = async (where) =>
      Object.fromEntries(await Promise.all(NAMES.map(async (n) => [n, await contentOf(where, n)])));
    /** Every state that a side is known to have shared with the other. Only such a state may be replaced unasked. */
    const shared = new Set(['{}']);
    const key = (content) => JSON.stringify(Object.fromEntries(Object.entries(content).sort()));

    for (const [index, { kind, side, name, file, ...policy }] of steps.entries()) {
      if (kind === 'edit') {
        const content = { 'SKILL.md': skillText(name, `${side} ${index}`), ...(await contentOf(side, name)) };
        content[file] = `${content[file] ?? ''}edit ${index}\n`;
        await (side === 'disk' ? writeTree(join(root, name), content) : put(name, content));
      } else if (kind === 'delete') {
        await (side === 'disk' ? fs.rmSync(join(root, name), { recursive: true, force: true }) : put(name, undefined));
      } else {
        const before = { disk: await all('disk'), registry: await all('registry') };
        const report = await sync(policy);
        const after = { disk: await all('disk'), registry: await all('registry') };
        expect(report.problems).toEqual([]);
        if (!policy.pull) expect(after.disk).toEqual(before.disk);
        if (!policy.push) expect(after.registry).toEqual(before.registry);
        for (const skill of NAMES) {
          const change = report.changes.find(({ ref }) => ref === `default/${skill}`);
          for (const where of ['disk', 'registry']) {
            const [was, is] = [key(before[where][skill]), key(after[where][skill])];
            if (is === '{}' && was !== is) expect(policy.prune).toBe(true);
            if (was === is || shared.has(was)) continue;
            expect(policy.prefer).toBe(where === 'disk' ? 'registry' : 'local');
            if (where === 'disk') expect(key(snapshot(change.savedTo))).toBe(was);
          }
          const agree = key(after.disk[skill]) === key(after.registry[skill]);
          expect(agree).toBe(change?.state !== 'held');
          if (agree) shared.add(key(after.disk[skill]));
        }
        expect((await sync(policy)).changes.filter(({ state }) => state === 'done')).toEqual([]);
      }
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 150 });
});

test('an edit made between the scan and the write is not overwritten, on either side', async () => {
  const { root, env, sync, put, stored } = await (await engine()).place('race');
  for (const skill of ['a', 'b']) await put(skill, { 'SKILL.md': skillText(skill) });
  await sync();
  await put('a', { 'SKILL.md': skillText('a', 'Registry.') });
  writeTree(root, { 'b/SKILL.md': skillText('b', 'Disk.') });
  const { registry, journal } = env;
  const write = registry.write;
  registry.write = async (changes) => {
    registry.write = write;
    await put('b', { 'SKILL.md': skillText('b', 'Late.') });
    return registry.write(changes);
  };
  env.journal = {
    ...journal,
    save(entries) {
      writeTree(root, { 'a/SKILL.md': skillText('a', 'Late.') });
      return journal.save(entries);
    },
  };
  const report = await sync();
  expect([report.changes, report.problems.map(({ code }) => code)]).toEqual([
    [],
    ['VERSION_CONFLICT', 'VERSION_CONFLICT'],
  ]);
  expect([read(root, 'a/SKILL.md'), String((await stored('b')).files[0].bytes)].join()).toMatch(/Late.*Late/s);
  expect(outline(await sync())).toEqual(['held conflict a', 'held conflict b']);
});

test.each([
  [true, 'new'],
  [false, 'old'],
])('recovery of a write that was staged: %s leaves the skill wholly %s', async (staged, edition) => {
  const { tables } = await engine();
  const dir = tempTree({ 'SKILL.md': 'old', data: 'old' });
  const wanted = ['SKILL.md', 'data'].map((path) => loadedFile(path, Buffer.from('new'), false));
  const edit = await planEdit(dir, inspect(dir), wanted);
  await stageEdit(edit, wanted);
  await tables.journal.save(new Map([[dir, { edit, link: { dir }, staged }]]));
  if (staged) fs.renameSync(join(edit.staging, 'data'), join(dir, 'data'));
  expect(await recoverWrites(tables)).toEqual([]);
  expect(snapshot(dir)).toEqual({ 'SKILL.md': edition, data: edition });
});

test('pulled files are durable before they are put in place, and their names before the base is saved', async () => {
  const { root, env, sync, put } = await (await engine()).place('power');
  const steps = [];
  const relative = (path) => path.replace(root, '.').replace(/\.skillgesture-\w+/, 'staging');
  vi.mocked(flush).mockImplementation(async (paths) => void steps.push([...paths].map(relative).sort()));
  onTestFinished(() => void vi.mocked(flush).mockReset());
  const { links } = env;
  env.links = { ...links, save: (entries) => steps.push('base') && links.save(entries) };

  await put('a', { 'SKILL.md': skillText('a'), 'd/x': 'one' });
  await sync();
  expect(steps.splice(0)).toEqual([
    ['.', './staging', './staging/SKILL.md', './staging/d', './staging/d/x'],
    ['.'],
    'base',
  ]);
  await put('a', { 'SKILL.md': skillText('a'), 'e/y': 'two' });
  await sync();
  expect(steps).toEqual([
    ['./a', './a/staging', './a/staging/e', './a/staging/e/y'],
    ['.', './a', './a/d', './a/e'],
    'base',
  ]);
});

test.for([
  [1, true],
  [60, true],
  [60, false],
])('materialize flushes %i new folders before they appear (syncfs: %s)', async ([count, hasSyncfs]) => {
  const { root, env, put } = await (await engine()).place('power');
  const isVisible = () => fs.readdirSync(root).some((name) => !name.startsWith('.'));
  const early = { whole: 0, files: 0 };
  vi.mocked(flush).mockImplementation(async (paths) => {
    if (!isVisible()) early.files += [...paths].filter((path) => path.endsWith('SKILL.md')).length;
  });
  vi.mocked(flushFileSystems).mockImplementation(async () => {
    if (hasSyncfs && !isVisible()) early.whole++;
    return hasSyncfs;
  });
  onTestFinished(() => void vi.resetAllMocks());
  await Promise.all(Array.from({ length: count }, (_, at) => put(`s${at}`, { 'SKILL.md': skillText(`s${at}`) })));
  await materialize(env, { root, dryRun: false });
  expect(fs.readdirSync(root)).toHaveLength(count);
  expect(early).toEqual(count > 1 && hasSyncfs ? { whole: 1, files: 0 } : { whole: 0, files: count });
});

test.runIf(process.platform === 'linux')('a file system is flushed whole, or said not to be', async () => {
  const base = tempTree({ 'a/x': '' });
  expect(await flushFileSystems([join(base, 'a'), join(base, 'removed')])).toBe(true);
  expect(await flushFileSystems([join(base, 'never/there')])).toBe(false);
});

test('what a server that went back in time removes or replaces is kept', async () => {
  const { root, env, sync, put } = await (await engine()).place('restored');
  env.registry.id = 'team';
  writeTree(root, { 'a/SKILL.md': skillText('a', 'Newest.'), 'b/SKILL.md': skillText('b') });
  await sync();
  await put('a', { 'SKILL.md': skillText('a', 'Older.') });
  await put('b', undefined);
  const { changes } = await sync({ prune: true });
  expect(changes.map(({ savedTo }) => read(savedTo, 'SKILL.md'))).toEqual([skillText('a', 'Newest.'), skillText('b')]);
});
