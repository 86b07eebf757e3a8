import { statSync } from 'node:fs';
import { constants } from 'node:os';
import type { Database, Key, RootDatabase, Transaction } from 'lmdb';
import { diskFull, freeBytes } from '../../protocol/disk.ts';
import { SkillgestureError } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';
import { CachedTable } from './cached.ts';
import { openOrCreate } from './file.ts';

/** Sorts after every string, so `[...prefix, KEY_END]` ends the range of a prefix. */
export const KEY_END = Buffer.from([0xff]);

const NEARLY_FULL_BYTES = 128 * 1024 * 1024;

type Counter = 'catalogRevision' | 'associationsRevision' | 'legacyImports';

/** The LMDB environment: named tables of JSON values, and transactions that settle only once they are on disk. */
export class Store {
  /** Rises after every commit, and when ambient folders change. What was computed at another value is stale. */
  generation = 0;
  private readonly meta: CachedTable<number>;
  private writesUnderWay = 0;
  private held?: { transaction: Transaction };
  private onCommit: (() => void)[] | undefined;

  private constructor(
    readonly home: string,
    readonly root: RootDatabase,
    private readonly inode = inodeOf(home),
  ) {
    this.meta = this.cachedTable('meta');
  }

  /** Refuses a store that is damaged or from a newer release, and leaves it as it is. */
  static async open(home: string): Promise<Store> {
    try {
      return new Store(home, await openOrCreate(homePath(home, 'store')));
    } catch (error) {
      throw explainFailure(home, error);
    }
  }

  /** False once the file has been deleted or replaced. LMDB would go on writing to the one that nobody can find. */
  isInPlace(): boolean {
    return inodeOf(this.home) === this.inode;
  }

  /** Keys end at 1,978 bytes and must not hold NUL, so a path is hashed before it becomes one. */
  table<Value, TableKey extends Key = string>(name: string): Database<Value, TableKey> {
    return this.openTable(name, 'json');
  }

  /** For the tables that every read consults. */
  cachedTable<Value, TableKey extends string | string[] = string>(name: string): CachedTable<Value, TableKey> {
    return new CachedTable(this, this.table<Value, TableKey>(name));
  }

  binaryTable(name: string): Database<Buffer, string> {
    return this.openTable(name, 'binary');
  }

  /**
   * Runs `change` as one transaction, in which reads see its own writes, and rolls it back if it throws.
   * It must be synchronous: when an async one throws, lmdb also erases other callers' acknowledged writes.
   */
  async write<Outcome>(change: () => Outcome): Promise<Outcome> {
    const callbacks: (() => void)[] = [];
    let outcome: Outcome;
    this.writesUnderWay++;
    this.release();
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
      throw explainFailure(this.home, error);
    } finally {
      this.writesUnderWay--;
    }
    if (!this.isInPlace()) {
      const message = `${homePath(this.home, 'store')} was deleted or replaced while the daemon ran, so nothing was stored. Try again.`;
      throw new SkillgestureError('STORE_CORRUPT', message);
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

  /**
   * Options for a lookup, which keep one read transaction until the next write begins. Nobody else writes, so it is
   * never stale. lmdb would end its own by a timer every millisecond, at a twentieth of a read's time.
   */
  get lasting(): { transaction: Transaction } | undefined {
    if (this.writesUnderWay > 0) return undefined;
    this.held ??= { transaction: this.root.useReadTransaction() };
    return this.held;
  }

  /** Whether the running code is inside `write`. */
  get isWriting(): boolean {
    return this.onCommit !== undefined;
  }

  counter(name: Counter): number {
    return this.meta.get(name) ?? 0;
  }

  /** Inside `write`. */
  advance(name: Counter, to = this.counter(name) + 1): number {
    this.meta.set(name, to);
    return to;
  }

  close(): Promise<void> {
    this.release();
    return this.root.close();
  }

  private release(): void {
    this.held?.transaction.done();
    this.held = undefined;
  }

  /** Making a table is a write, so it can fail as one does. */
  private openTable<Value, TableKey extends Key>(name: string, encoding: 'json' | 'binary'): Database<Value, TableKey> {
    // A transaction knows only the tables that were open when it began.
    this.release();
    try {
      return this.root.openDB<Value, TableKey>({ name, encoding });
    } catch (error) {
      throw explainFailure(this.home, error);
    }
  }
}

function inodeOf(home: string): number | undefined {
  return statSync(homePath(home, 'store'), { throwIfNoEntry: false })?.ino;
}

function explainFailure(home: string, error: unknown): unknown {
  const { commitError, code } = error as { commitError?: Promise<unknown>; code?: unknown };
  commitError?.catch(() => {});
  // LMDB's own errors have numbers for codes, and it reports a full disk as an I/O error.
  if (!commitError && typeof code !== 'number') return error;
  if (code !== constants.errno.EDQUOT && freeBytes(home) > NEARLY_FULL_BYTES) return error;
  return diskFull(home, 'nothing was stored');
}
