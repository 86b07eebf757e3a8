import type { SyncAction, SyncReason } from '../../protocol/methods/sync.ts';

/** Something is there, but what it holds is unknown. That is never a deletion, and it is never overwritten. */
export const UNREADABLE = Symbol('unreadable');

/** Equal fingerprints mean equal content. Undefined means absent. */
export type Fingerprint = string | typeof UNREADABLE | undefined;

export interface Sides {
  disk: Fingerprint;
  registry: Fingerprint;
  /** What both sides held when they last agreed. */
  base: string | undefined;
}

export interface SyncPolicy {
  /** Whether the registry may be written. */
  push: boolean;
  /** Whether the disk may be written. */
  pull: boolean;
  /** Whether deletions flow. */
  prune?: boolean;
  /** Which side settles a conflict. */
  prefer?: 'local' | 'registry';
}

/** With `none` the sides agree: the base is to be set to what they hold, or dropped. */
type Action = SyncAction | 'none' | 'unreadable';
type Reason = SyncReason | 'same' | 'unreadable';

export interface Decision {
  action: Action;
  reason: Reason;
  /** The policy forbids this direction: report the action, but do not apply it. */
  held: boolean;
}

export interface Step extends Sides, Decision {
  key: string;
}

function choose({ disk, registry, base }: Sides, { prune, prefer }: SyncPolicy): [Action, Reason] {
  if (disk === UNREADABLE || registry === UNREADABLE) return ['unreadable', 'unreadable'];
  if (disk === registry) return ['none', 'same'];
  const toRegistry = disk === undefined ? 'delete-registry' : 'push';
  const toDisk = registry === undefined ? 'delete-disk' : 'pull';
  const settle = (reason: Reason): [Action, Reason] => {
    return [prefer === undefined ? 'conflict' : prefer === 'local' ? toRegistry : toDisk, reason];
  };
  if (disk !== undefined && registry !== undefined) {
    if (registry === base) return ['push', 'changed'];
    if (disk === base) return ['pull', 'changed'];
    return settle(base === undefined ? 'both-added' : 'both-changed');
  }
  const copy = disk === undefined ? 'pull' : 'push';
  if (base === undefined) return [copy, 'added'];
  const survivorChanged = (disk ?? registry) !== base;
  if (prune && survivorChanged) return settle('changed-and-deleted');
  if (prune) return [disk === undefined ? 'delete-registry' : 'delete-disk', 'deleted'];
  // A folder can go missing by accident, but a record is only ever removed on purpose: an untouched copy on disk
  // must not bring it back.
  return registry === undefined && !survivorChanged ? ['delete-disk', 'deleted'] : [copy, 'restored'];
}

/** What to do about one key. */
export function decide(sides: Sides, policy: SyncPolicy): Decision {
  const [action, reason] = choose(sides, policy);
  const writesRegistry = action === 'push' || action === 'delete-registry';
  const writesDisk = action === 'pull' || action === 'delete-disk';
  const held =
    (writesRegistry && !policy.push) || (writesDisk && !policy.pull) || (action.startsWith('delete') && !policy.prune);
  return { action, reason, held };
}

/** One step for each key that any side knows, sorted by key. Does no I/O. */
export function planSync(
  state: {
    disk: ReadonlyMap<string, Fingerprint>;
    registry: ReadonlyMap<string, Fingerprint>;
    base: ReadonlyMap<string, string>;
  },
  policy: SyncPolicy,
): Step[] {
  const keys = [...new Set([...state.disk.keys(), ...state.registry.keys(), ...state.base.keys()])].sort();
  const steps = keys.map((key): Sides & { key: string } => ({
    key,
    disk: state.disk.get(key),
    registry: state.registry.get(key),
    base: state.base.get(key),
  }));
  // A disk that holds nothing at all was unmounted, wiped or never filled: that deletes nothing, even with `prune`.
  const emptied = steps.every((step) => step.disk === undefined);
  const effective = emptied ? { ...policy, prune: false } : policy;
  return steps.map((step) => Object.assign(step, decide(step, effective)));
}
