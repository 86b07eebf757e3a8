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

/** The links of each config file. A `context` is one section of the file as seen from one workspace of one registry. */
export class Links {
  /** Rises whenever links are saved. */
  revision = 0;
  private readonly table: Database<Record<string, Link[]>, string>;
  private readonly arrivals: Database<string[], string>;

  constructor(private readonly store: Store) {
    this.table = store.table('mcp.links');
    this.arrivals = store.table('mcp.arrivals');
  }

  of(file: string, context: string): Map<string, Link> {
    return new Map(this.table.get(pathKey(file))?.[context]?.map((link) => [link.name, link]));
  }

  /** The entries that Skillgesture wrote into the file, each as its digest followed by its name. */
  writtenInto(file: string): Set<string> {
    const links = Object.values(this.table.get(pathKey(file)) ?? {}).flat();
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

  async save(file: string, context: string, links: Link[]): Promise<void> {
    const key = pathKey(file);
    if (JSON.stringify(this.table.get(key)?.[context] ?? []) === JSON.stringify(links)) return;
    await this.store.write(() => this.table.putSync(key, { ...this.table.get(key), [context]: links }));
    this.revision++;
  }
}
