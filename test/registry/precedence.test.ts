import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareKeys, mergeSorted } from '../../daemon/registry/order.ts';
import { refOf, resolve, serverTier, skillTier } from '../../daemon/registry/precedence.ts';

const seeded = { seed: 20270102, numRuns: 300 };
const record = (id, workspace, user, source, updatedAt, more = {}) => ({
  id,
  workspace,
  user,
  source,
  updatedAt,
  group: 'default',
  name: 'code-review',
  fields: { global: true },
  ...more,
});
const from = (user, workspace, more = {}) => ({
  user,
  places: [{ workspaces: [workspace], sharedFrom: [], associated: new Set(), ...more }],
});
const order = (records, viewpoint, rule = skillTier) =>
  resolve(records, viewpoint, rule)
    .map((ranked) => ranked.record.id)
    .join('');

test('Alice gets C, Bob gets B, and without those both get A', () => {
  const a = record('A', '_global', '', 'mirrored', 20);
  const b = record('B', 'ws-platform', '', 'mirrored', 10);
  const c = record('C', 'ws-platform', 'alice', 'server', 30);
  const [alice, bob] = [from('alice', 'ws-platform'), from('bob', 'ws-platform')];
  expect(order([a, b, c], alice)).toBe('CBA');
  expect(order([a, b, c], bob)).toBe('BA');
  expect(order([a, b], alice)).toBe('BA');
  expect([order([a], alice), order([a], bob)]).toEqual(['A', 'A']);
});

test('within a tier, the source decides and then the latest update', () => {
  const records = [
    record('F', 'w', '', 'filesystem', 9),
    record('m', 'w', '', 'mirrored', 2),
    record('M', 'w', '', 'mirrored', 3),
    record('S', 'w', '', 'server', 1),
  ];
  expect(order(records, from('u', 'w'))).toBe('SMmF');
});

test('a shared workspace ranks between the own one and global, and an associated skill with the workspace', () => {
  const records = [
    record('G', '_global', '', 'server', 3),
    record('T', 'other', '', 'server', 2),
    record('W', 'w', '', 'mirrored', 1),
  ];
  expect(order(records, from('u', 'w'))).toBe('WG');
  expect(order(records, from('u', 'w', { sharedFrom: ['other'] }))).toBe('WTG');
  records[0].fields = { global: false };
  expect(order(records, from('u', 'w'))).toBe('W');
  expect(order(records, from('u', 'w', { associated: new Set(['default/code-review']) }))).toBe('GW');
});

test('servers rank local, project, user, global', () => {
  const records = [
    record('G', '_global', '', 'server', 4),
    record('U', '_global_user', 'u', 'server', 3),
    record('P', 'w', '', 'server', 2),
    record('L', 'w', 'u', 'server', 1),
  ];
  expect(order(records, from('u', 'w'), serverTier)).toBe('LPUG');
  expect(order(records, from('someone', 'w'), serverTier)).toBe('PG');
});

const libraries = fc
  .array(
    fc.record({
      workspace: fc.constantFrom('_global', '_global_user', 'own', 'shared', 'private'),
      user: fc.constantFrom('', '', 'alice', 'bob'),
      source: fc.constantFrom('server', 'mirrored', 'filesystem'),
      group: fc.constantFrom('go', 'python'),
      name: fc.constantFrom('testing', 'style'),
      updatedAt: fc.nat(2),
      deleted: fc.constantFrom(undefined, undefined, true),
      fields: fc.record({ global: fc.boolean() }),
    }),
    { maxLength: 30 },
  )
  .map((records) => records.map((entry, at) => ({ ...entry, id: `r${at}` })));
const alice = from('alice', 'own', { sharedFrom: ['shared'], associated: new Set(['go/style']) });
const rules = fc.constantFrom(skillTier, serverTier);

test('each ref has one winner, whatever the order of the writes', () => {
  const shuffled = libraries.chain((records) =>
    fc.tuple(fc.constant(records), fc.shuffledSubarray(records, { minLength: records.length })),
  );
  fc.assert(
    fc.property(shuffled, rules, ([records, reordered], rule) => {
      const seen = resolve(records, alice, rule);
      expect(resolve(reordered, alice, rule)).toEqual(seen);
      const winners = seen.filter((ranked) => !ranked.shadowedBy).map((ranked) => refOf(ranked.record));
      expect(winners.sort()).toEqual([...new Set(seen.map((ranked) => refOf(ranked.record)))].sort());
    }),
    seeded,
  );
});

test("nobody sees another user's pinned record, an unshared workspace or a tombstone", () => {
  fc.assert(
    fc.property(libraries, rules, (records, rule) =>
      resolve(records, alice, rule).every(
        ({ record: { user, workspace, deleted } }) => user !== 'bob' && workspace !== 'private' && !deleted,
      ),
    ),
    seeded,
  );
});

test('merging follows the byte order of the store', () => {
  const inByteOrder = (keys) => keys.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const keys = fc.uniqueArray(fc.string({ unit: fc.constantFrom('a', '-', '\ufa0e', '𠀀', '𠀁'), maxLength: 3 }));
  fc.assert(
    fc.property(fc.array(keys, { maxLength: 4 }), (lists) => {
      const merged = [
        ...mergeSorted(
          lists.map((list) => list.toSorted(compareKeys)),
          String,
        ),
      ].map(([key]) => key);
      expect(merged).toEqual(inByteOrder([...new Set(lists.flat())]));
    }),
    seeded,
  );
});
