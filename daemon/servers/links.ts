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
export type Context = [remote: string | null, workspace: string | null, project: string | null];

/** By the JSON of their context. */
export type FileLinks = Record<string, Link[]>;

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
    return new Map(this.allOf(file)[JSON.stringify(context)]?.map((link) => [link.name, link]));
  }

  /** The entries that Skillgesture wrote into the file, each as its digest followed by its name. */
  writtenInto(file: string): Set<string> {
    const links = Object.values(this.allOf(file)).flat();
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
    const before = this.of(file, context);
    const all = this.allOf(file);
    for (const [key, others] of Object.entries(all)) {
      const [remote, , project]: Context = JSON.parse(key);
      if (project !== context[2]) continue;
      all[key] = others.flatMap((link) => {
        const own = links.get(link.name);
        if (remote !== context[0] || own?.id !== link.id) return replaced.has(link.name) ? [] : link;
        return JSON.stringify(own) === JSON.stringify(before.get(link.name)) ? link : own;
      });
    }
    all[JSON.stringify(context)] = [...links.values()];
    return this.saveAll(file, Object.fromEntries(Object.entries(all).filter(([, { length }]) => length > 0)));
  }

  async saveAll(file: string, links: FileLinks): Promise<void> {
    if (JSON.stringify(this.allOf(file)) === JSON.stringify(links)) return;
    await this.store.write(() => this.table.putSync(pathKey(file), links));
    this.revision++;
  }
}
