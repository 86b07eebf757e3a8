import { expect, test } from 'vitest';
import { decide, planSync, UNREADABLE } from '../../daemon/sync/plan.ts';

const both = { push: true, pull: true };
const prune = { ...both, prune: true };
const _ = undefined;

test.each([
  ['agreement', 'a', 'a', 'a', both, 'none same'],
  ['the same edit on both sides', 'b', 'b', 'a', both, 'none same'],
  ['gone from both sides', _, _, 'a', both, 'none same'],
  ['new on disk', 'a', _, _, both, 'push added'],
  ['new in the registry', _, 'a', _, both, 'pull added'],
  ['edited on disk', 'b', 'a', 'a', both, 'push changed'],
  ['edited in the registry', 'a', 'b', 'a', both, 'pull changed'],
  ['edited on disk, pulling only', 'b', 'a', 'a', { push: false, pull: true }, 'push changed held'],
  ['edited in the registry, pushing only', 'a', 'b', 'a', { push: true, pull: false }, 'pull changed held'],
  ['edited on both sides', 'b', 'c', 'a', both, 'conflict both-changed'],
  ['added on both sides', 'b', 'c', _, both, 'conflict both-added'],
  ['a conflict settled for the disk', 'b', 'c', 'a', { ...both, prefer: 'local' }, 'push both-changed'],
  ['a conflict settled for the registry', 'b', 'c', 'a', { ...both, prefer: 'registry' }, 'pull both-changed'],
  ['a preference leaves a one-sided edit alone', 'b', 'a', 'a', { ...both, prefer: 'registry' }, 'push changed'],
  ['missing on disk', _, 'a', 'a', both, 'pull restored'],
  ['missing on disk, pruning', _, 'a', 'a', prune, 'delete-registry deleted'],
  ['removed from the registry', 'a', _, 'a', both, 'delete-disk deleted held'],
  ['removed from the registry, pruning', 'a', _, 'a', prune, 'delete-disk deleted'],
  ['edited on disk after a removal', 'b', _, 'a', both, 'push restored'],
  ['edited on disk after a removal, pruning', 'b', _, 'a', prune, 'conflict changed-and-deleted'],
  ['missing on disk and edited, pruning', _, 'b', 'a', prune, 'conflict changed-and-deleted'],
  ['the same, settled for the disk', _, 'b', 'a', { ...prune, prefer: 'local' }, 'delete-registry changed-and-deleted'],
  ['unreadable on disk', UNREADABLE, 'b', 'a', { ...prune, prefer: 'registry' }, 'unreadable unreadable'],
  ['unreadable in the registry', 'a', UNREADABLE, 'a', prune, 'unreadable unreadable'],
])('%s', (_name, disk, registry, base, policy, expected) => {
  const { action, reason, held } = decide({ disk, registry, base }, policy);
  expect(`${action} ${reason}${held ? ' held' : ''}`).toBe(expected);
});

test('an emptied disk deletes nothing, but one missing entry does', () => {
  const known = new Map(Object.entries({ b: '2', a: '1' }));
  const actions = (disk) => planSync({ disk, registry: known, base: known }, prune).map((s) => `${s.key} ${s.action}`);
  expect(actions(new Map())).toEqual(['a pull', 'b pull']);
  expect(actions(new Map([['a', '1']]))).toEqual(['a none', 'b delete-registry']);
});
