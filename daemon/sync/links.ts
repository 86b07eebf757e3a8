import type { Slot } from '../store/records.ts';
import { LOCAL_REGISTRY, type SkillRegistry, slotKey } from './registry.ts';

/** What a folder and a record held when they last agreed. */
export interface Link {
  registry: string;
  record: Slot;
  /** `materialize` wrote the folder, perhaps in a form that is not the record's own. Nothing is pushed along such a link. */
  materialized?: boolean;
  /** The content hash of the record that `materialize` wrote it from. */
  madeFrom?: string;
  /** Skillgesture wrote what the folder held then; the user did not. */
  written?: boolean;
  /** The record's fingerprint. */
  base: string;
  /** The folder's content hash. It differs from `base` if the folder was normalised or holds files that are left out. */
  diskHash: string;
  /** The id that the folder read as, which a folder's own name can make differ from the record's. */
  diskId?: string;
  /** While the folder's files have this stamp, they have `diskHash` and need not be read. */
  stamp?: string;
}

/** A durable map from real paths. */
export interface PathTable<Value> {
  get(path: string): Value | undefined;
  /** The entry of the folder and those of all folders in it. */
  under(folder: string): Iterable<[path: string, value: Value]>;
  /** Undefined removes an entry. */
  save(entries: Map<string, Value | undefined>): Promise<void>;
}

/** A folder's links, the most recently used first. */
export type LinkTable = PathTable<Link[]>;

export interface LinkChange {
  dir: string;
  add?: Link;
  drop?: Link;
  /** Drops every link that the folder had. */
  afresh?: boolean;
}

/** A team server that was restored from an older backup may have lost what was pushed to it. */
export function mayBeLastCopy(registry: SkillRegistry, link: Link | undefined): boolean {
  return registry.id !== LOCAL_REGISTRY && !link?.written;
}

function sameTarget(a: Link, b: Link): boolean {
  if (a.materialized || b.materialized) return a.materialized === b.materialized;
  return a.registry === b.registry && slotKey(a.record) === slotKey(b.record);
}

export async function saveLinks(table: LinkTable, changes: LinkChange[]): Promise<void> {
  const entries = new Map<string, Link[] | undefined>();
  for (const { dir, add, drop, afresh } of changes) {
    const before = afresh ? [] : ((entries.has(dir) ? entries.get(dir) : table.get(dir)) ?? []);
    const kept = before.filter((link) => !(add && sameTarget(link, add)) && !(drop && sameTarget(link, drop)));
    const links = add ? [add, ...kept] : kept;
    entries.set(dir, links.length > 0 ? links : undefined);
  }
  if (entries.size > 0) await table.save(entries);
}
