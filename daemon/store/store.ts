import { statfsSync } from 'node:fs';
import { type Database, type Key, open, type RootDatabase } from 'lmdb';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';

/** Raise it, and add a migration, whenever a released build could misread what this one writes. */
export const STORE_FORMAT = 1;

/** Sorts after every string, so `[...prefix, KEY_END]` ends the range of a prefix. */
export const KEY_END = Buffer.from([0xff]);

const NEARLY_FULL_BYTES = 128 * 1024 * 1024;

type Counter = 'catalogRevision' | 'associationsRevision' | 'legacyImports';

/** The LMDB environment: named tables of JSON values, and transactions that settle only once they are on disk. */
export class Store {
  /** Rises after every commit, and when ambient folders change. What was computed at another value is stale. */
  generation = 0;
  private readonly meta: Database<number, string>;
  private onCommit: (() => void)[] | undefined;

  private constructor(
    readonly home: string,
    readonly root: RootDatabase,
  ) {
    this.meta = this.table('meta');
  }

  static open(home: string): Store {
    const path = homePath(home, 'store');
    let store: Store;
    try {
      // With overlapping sync, readers see data before it is flushed. With turn batching, a full disk kills the process.
      const settings = {
        noSubdir: true,
        maxDbs: 48,
        overlappingSync: false,
        eventTurnBatching: false,
        permissionsMode: 0o600,
      };
      store = new Store(home, open({ path, ...settings }));
    } catch (error) {
      throw new SkillgestureError('STORE_CORRUPT', `${path} cannot be opened: ${messageOf(error)}`);
    }
    const format = store.meta.get('format');
    if (format === undefined) store.meta.putSync('format', STORE_FORMAT);
    else if (format > STORE_FORMAT) {
      const message = `${path} has format ${format}, and this release reads up to ${STORE_FORMAT}. Upgrade Skillgesture.`;
      throw new SkillgestureError('STORE_TOO_NEW', message);
    }
    return store;
  }

  /** Keys end at 1,978 bytes and must not hold NUL, so a path is hashed before it becomes one. */
  table<Value, TableKey extends Key = string>(name: string): Database<Value, TableKey> {
    return this.root.openDB<Value, TableKey>({ name, encoding: 'json' });
  }

  binaryTable(name: string): Database<Buffer, string> {
    return this.root.openDB<Buffer, string>({ name, encoding: 'binary' });
  }

  /**
   * Runs `change` as one transaction, in which reads see its own writes, and rolls it back if it throws.
   * It must be synchronous: when an async one throws, lmdb also erases other callers' acknowledged writes.
   */
  async write<Outcome>(change: () => Outcome): Promise<Outcome> {
    const callbacks: (() => void)[] = [];
    let outcome: Outcome;
    try {
      outcome = await this.root.childTransaction(() => {
        this.onCommit = callbacks;
        try {
          return change();
        } finally {
          this.onCommit = undefined;
        }
      });
    } catch (error) {
      throw this.explainFailure(error);
    }
    this.generation++;
    for (const callback of callbacks) callback();
    return outcome;
  }

  /** Inside `write`: runs `callback` once the transaction is durable, and before its caller hears of it. */
  afterCommit(callback: () => void): void {
    if (!this.onCommit) throw new Error('The store was changed outside Store.write');
    this.onCommit.push(callback);
  }

  counter(name: Counter): number {
    return this.meta.get(name) ?? 0;
  }

  /** Inside `write`. */
  advance(name: Counter, to = this.counter(name) + 1): number {
    this.meta.putSync(name, to);
    return to;
  }

  close(): Promise<void> {
    return this.root.close();
  }

  private explainFailure(error: unknown): unknown {
    const { commitError } = error as { commitError?: Promise<unknown> };
    if (!commitError) return error;
    commitError.catch(() => {});
    // LMDB reports a full disk as an I/O error.
    const { bavail, bsize } = statfsSync(this.home);
    if (bavail * bsize > NEARLY_FULL_BYTES) return error;
    const message = `The disk that holds ${this.home} is full, so nothing was stored. Free some space and try again.`;
    return new SkillgestureError('DISK_FULL', message);
  }
}
