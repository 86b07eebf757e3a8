import type { Database } from 'lmdb';
import { sameJson } from '../../protocol/objects.ts';
import { pathKey } from '../registry/checkout.ts';
import type { Store } from '../store/store.ts';

/** Ties one entry of a file to one record, and remembers the digest of each side when they last agreed. */
export interface Link {
  name: string;
  id: string;
  disk: string;
  registry: string;
  /** The entry on disk is as Skillgesture wrote it. */
  written?: true;
  /** A keyed digest of each secret of the entry on disk, by label. */
  secrets?: Record<string, string>;
  /** The secrets that the last push carried, and the digest of the version that is known to hold them. */
  sent?: { registry: string; labels: string[] };
  /** The sides agree in all but a secret. */
  isStale?: true;
}

/** One section of a file, as seen from one workspace of one registry. Links made from one mean nothing in another. */
export interface Context {
  remote?: string;
  workspace?: string;
  /** Picks Claude Code's local scope. */
  project?: string;
}

/** By the `keyOf` their context. */
export type FileLinks = Record<string, Link[]>;

function keyOf({ remote, workspace, project }: Context): string {
  return JSON.stringify([JSON.stringify([remote, workspace]), project]);
}

function remoteOf(key: string): string | undefined {
  return JSON.parse(JSON.parse(key)[0])[0] ?? undefined;
}

export function sectionOf(key: string): Context['project'] {
  return JSON.parse(key)[1] ?? undefined;
}

/** The links of each config file. */
export class Links {
  /** Rises whenever links are saved. */
  revision = 0;
  private readonly table: Database<FileLinks, string>;
  private readonly arrivals: Database<string[], string>;

  constructor(private readonly store: Store) {
    this.table = store.table('mcp.links');
    this.arrivals = store.table('mcp.arrivals');
  }

  allOf(file: string): FileLinks {
    return this.table.get(pathKey(file)) ?? {};
  }

  of(file: string, context: Context): Map<string, Link> {
    return new Map(this.allOf(file)[keyOf(context)]?.map((link) => [link.name, link]));
  }

  /** The entries that Skillgesture wrote into one section of the file, each as its digest followed by its name. */
  writtenInto(file: string, project?: string): Set<string> {
    const links = Object.entries(this.allOf(file)).flatMap(([key, own]) => (sectionOf(key) === project ? own : []));
    return new Set(links.filter((link) => link.written).map((link) => link.disk + link.name));
  }

  /** The names of the entries that came with the file from elsewhere. Once it is rewritten, the file no longer tells. */
  arrivedIn(file: string): string[] {
    return this.arrivals.get(pathKey(file)) ?? [];
  }

  async saveArrived(file: string, names: string[]): Promise<void> {
    if (!sameJson(this.arrivedIn(file), names))
      await this.store.write(() => this.arrivals.putSync(pathKey(file), names));
  }

  /**
   * Other contexts must not take this one's work for the user's edit. So their links to the same record follow this
   * one's, and their other links end for the names that were `replaced`: removed, or written from another record.
   */
  save(file: string, context: Context, links: Map<string, Link>, replaced: Set<string>): Promise<void> {
    const all = this.allOf(file);
    const ownKey = keyOf(context);
    const before = new Set(all[ownKey]?.map((link) => JSON.stringify(link)));
    const changed = new Map([...links].filter(([, link]) => !before.has(JSON.stringify(link))));
    for (const [key, others] of Object.entries(all)) {
      if (key === ownKey || sectionOf(key) !== context.project) continue;
      const isSameRegistry = remoteOf(key) === context.remote;
      all[key] = others.flatMap((link) => {
        const own = changed.get(link.name);
        if (isSameRegistry && own?.id === link.id) return own;
        if (replaced.has(link.name)) return [];
        // An entry that has held something else since is the user's, even if it goes back to what was written.
        return own && own.disk !== link.disk ? { ...link, written: undefined } : link;
      });
    }
    all[ownKey] = [...links.values()];
    return this.saveAll(file, Object.fromEntries(Object.entries(all).filter(([, { length }]) => length > 0)));
  }

  async saveAll(file: string, links: FileLinks): Promise<void> {
    if (JSON.stringify(this.allOf(file)) === JSON.stringify(links)) return;
    await this.store.write(() => this.table.putSync(pathKey(file), links));
    this.revision++;
  }
}
