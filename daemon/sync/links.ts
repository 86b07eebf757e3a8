import { type Slot, sameSlot } from '../store/records.ts';
import { LOCAL_REGISTRY, type SkillRegistry } from './registry.ts';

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
  /** Skillgesture has written the folder along `add`, or else removed it. */
  wrote?: boolean;
}

/** A team server that was restored from an older backup may have lost what was pushed to it. */
export function mayBeLastCopy(registry: SkillRegistry, link: Link | undefined): boolean {
  return registry.id !== LOCAL_REGISTRY && !link?.written;
}

function sameRecord(a: Link, b: Link): boolean {
  return a.registry === b.registry && sameSlot(a.record, b.record);
}

function sameTarget(a: Link, b: Link): boolean {
  return a.materialized || b.materialized ? a.materialized === b.materialized : sameRecord(a, b);
}

/** The ordinary link that a materialized folder amounts to, if it was an exact copy of its record. */
export function asIfPulled({ registry, record, madeFrom, diskHash }: Link): Link | undefined {
  return madeFrom === diskHash ? { registry, record, base: diskHash, diskHash, written: true } : undefined;
}

/** The links that outlast a write. Along any other, a removal or another record's content would pass for the user's edit. */
function afterWrite(links: Link[], add: Link | undefined): Link[] {
  if (!add) return [];
  const ordinary = links.filter((link) => !link.materialized);
  if (add.materialized) return ordinary.some((link) => sameRecord(link, add)) ? [asIfPulled(add) ?? []].flat() : [];
  // The `server` record that an agent's edit made is the same skill as the pushed one.
  const isSameSkill = (link: Link): boolean =>
    sameRecord(link, { ...add, record: { ...add.record, source: link.record.source } });
  return ordinary.some(isSameSkill) ? links : links.filter((link) => link.materialized);
}

/** A folder that has held something else since is the user's, even if it goes back to what was written. */
function outdatedBy(add: Link, link: Link): Link {
  return link.diskHash === add.diskHash ? link : { ...link, written: undefined };
}

export async function saveLinks(table: LinkTable, changes: LinkChange[]): Promise<void> {
  const entries = new Map<string, Link[] | undefined>();
  for (const { dir, add, drop, wrote } of changes) {
    const known = (entries.has(dir) ? entries.get(dir) : table.get(dir)) ?? [];
    const before = wrote ? afterWrite(known, add) : known;
    const kept = before.filter((link) => !(add && sameTarget(link, add)) && !(drop && sameTarget(link, drop)));
    const links = add ? [add, ...kept.map((link) => outdatedBy(add, link))] : kept;
    entries.set(dir, links.length > 0 ? links : undefined);
  }
  if (entries.size > 0) await table.save(entries);
}
