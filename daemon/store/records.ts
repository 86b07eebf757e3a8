import { EventEmitter } from 'node:events';
import type { Database } from 'lmdb';
import type { SourceMode } from '../../protocol/methods/skill-reads.ts';
import { hashBytes } from '../folders/files.ts';
import type { CachedTable } from './cached.ts';
import { KEY_END, type Store } from './store.ts';

export const GLOBAL = '_global';
/** The `user` of a record that is pinned to nobody. */
export const ANYONE = '';

/** The records of one workspace that are pinned to one user, or to nobody. */
export interface Shelf {
  workspace: string;
  user: string;
}

export interface Slot extends Shelf {
  /** Empty for kinds of record that have no groups. */
  group: string;
  name: string;
  source: SourceMode;
}

export interface Change {
  action: string;
  by: string;
  via: string;
}

interface Stamp extends Slot, Change {
  /** Follows from the slot, so it outlasts a delete. */
  id: string;
  /** Counts the record's changes, from 1. */
  revision: number;
  /** What `expectedVersion` is checked against. */
  version: number;
  updatedAt: number;
  /** A tombstone. It keeps the fields of what was deleted. */
  deleted?: true;
}

/** One immutable state of a record. `Fields` is read for every listed record, so bulky parts belong in a blob. */
export type Revision<Fields> = Stamp & { fields: Fields };

export function recordId(prefix: string, { workspace, user, group, name, source }: Slot): string {
  return `${prefix}_${hashBytes(Buffer.from([workspace, user, group, name, source].join('\0'))).slice(0, 20)}`;
}

export function sameSlot(a: Slot, b: Slot): boolean {
  return (
    a.workspace === b.workspace &&
    a.user === b.user &&
    a.group === b.group &&
    a.name === b.name &&
    a.source === b.source
  );
}

/**
 * Versioned records of one kind. The newest revisions of all records with one name on one shelf share a key,
 * so resolving a name costs one lookup a shelf, however large the library is.
 */
export class RecordTable<Fields> extends EventEmitter<{ committed: [record: Revision<Fields>] }> {
  private readonly heads: CachedTable<Revision<Fields>[], [workspace: string, user: string, name: string]>;
  private readonly revisions: Database<Revision<Fields>, [id: string, revision: number]>;
  /** By workspace and user. Most of a caller's shelves have never held a record, and need no lookup. */
  private readonly usedShelves = new Map<string, Map<string, boolean>>();

  constructor(
    protected readonly store: Store,
    private readonly kind: string,
  ) {
    super();
    this.setMaxListeners(0);
    this.heads = store.cachedTable(`${kind}.heads`);
    this.revisions = store.table(`${kind}.revisions`);
  }

  /** Tombstones included, as in every method here that returns records. */
  named({ workspace, user }: Shelf, name: string): Revision<Fields>[] {
    return (this.mayHold(workspace, user) && this.heads.get([workspace, user, name])) || [];
  }

  at(slot: Slot): Revision<Fields> | undefined {
    return this.named(slot, slot.name).find((record) => sameSlot(record, slot));
  }

  /** The records of each name on a shelf, in the order of the names. */
  byName({ workspace, user }: Shelf, from = ''): Iterable<Revision<Fields>[]> {
    if (!this.mayHold(workspace, user)) return [];
    const keys = this.heads.stored.getKeys({ start: [workspace, user, from], end: [workspace, user, KEY_END] });
    return keys.map((key) => this.heads.get(key) ?? []);
  }

  countNames({ workspace, user }: Shelf): number {
    return this.heads.stored.getKeysCount({ start: [workspace, user], end: [workspace, user, KEY_END] });
  }

  *shelves(): Generator<Shelf> {
    for (let [key] = this.heads.stored.getKeys({ limit: 1 }); key; ) {
      const [workspace, user] = key;
      yield { workspace, user };
      [key] = this.heads.stored.getKeys({ start: [workspace, user, KEY_END], limit: 1 });
    }
  }

  /** Holds no snapshot, so the caller may pause between records. */
  *all(): Generator<Revision<Fields>> {
    for (const { value } of this.heads.stored.getRange({ snapshot: false })) yield* value;
  }

  /** Newest first. */
  history(id: string, from = Number.MAX_SAFE_INTEGER): Iterable<Revision<Fields>> {
    return this.revisions.getRange({ start: [id, from], end: [id, 0], reverse: true }).map(({ value }) => value);
  }

  byId(id: string): Revision<Fields> | undefined {
    const [newest] = id.includes('\0') ? [] : this.history(id);
    return newest;
  }

  /** Inside `Store.write`: adds a revision to the slot's record. `version` is by default one more than the last. */
  put(
    slot: Slot,
    fields: Fields,
    change: Change,
    state: { version?: number; deleted?: true; updatedAt?: number } = {},
  ): Revision<Fields> {
    const { workspace, user, group, name, source } = slot;
    const neighbours = this.named(slot, name);
    const previous = neighbours.find((record) => sameSlot(record, slot));
    const record: Revision<Fields> = {
      id: previous?.id ?? recordId(this.kind, slot),
      workspace,
      user,
      group,
      name,
      source,
      revision: (previous?.revision ?? 0) + 1,
      version: state.version ?? (previous?.version ?? 0) + 1,
      updatedAt: state.updatedAt ?? Date.now(),
      action: change.action,
      by: change.by,
      via: change.via,
      deleted: state.deleted,
      fields,
    };
    this.usedShelves.get(workspace)?.set(user, true);
    this.revisions.putSync([record.id, record.revision], record);
    this.heads.set([workspace, user, name], [...neighbours.filter((other) => other !== previous), record]);
    this.reindex(previous, record);
    this.store.advance('catalogRevision');
    this.store.afterCommit(() => this.emit('committed', record));
    return record;
  }

  /** Inside `Store.write`. */
  remove(record: Revision<Fields>, change: Change): Revision<Fields> {
    return this.put(record, record.fields, change, { deleted: true });
  }

  /** `put` looks at the shelf and then marks it, so it is never taken for empty while a write to it is under way. */
  private mayHold(workspace: string, user: string): boolean {
    const known = this.usedShelves.get(workspace)?.get(user);
    if (known !== undefined) return known;
    const [first] = this.heads.stored.getKeys({ start: [workspace, user], end: [workspace, user, KEY_END], limit: 1 });
    this.usedShelves.set(workspace, (this.usedShelves.get(workspace) ?? new Map()).set(user, first !== undefined));
    return first !== undefined;
  }

  /** Where a kind of record keeps a further index in step. */
  protected reindex(_previous: Revision<Fields> | undefined, _record: Revision<Fields>): void {}
}
