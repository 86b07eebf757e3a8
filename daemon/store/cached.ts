import type { Database, GetOptions } from 'lmdb';

/** Several pages' worth. The library's size does not matter to it. */
const KEYS_A_GENERATION = 2000;

interface Transactions {
  readonly isWriting: boolean;
  readonly lasting: GetOptions | undefined;
  afterCommit(callback: () => void): void;
}

/**
 * A table whose recent answers, absences included, are kept decoded. Callers share those values and must not change
 * them. The cache holds only what is committed, and forgets a key before a write to it is acknowledged.
 */
export class CachedTable<Value, Key extends string | string[] = string> {
  /** Two generations: when the newer is full, the older is dropped. A miss costs less than in an exact LRU. */
  private newer = new Map<string, Value | null>();
  private older = new Map<string, Value | null>();
  /** How many writes to each key are not committed. One that is rolled back stays counted, which only costs speed. */
  private readonly unsettled = new Map<string, number>();

  constructor(
    private readonly transactions: Transactions,
    private readonly table: Database<Value, Key>,
  ) {}

  /** For ranges and counts. */
  get stored(): Pick<Database<Value, Key>, 'getRange' | 'getKeys' | 'getKeysCount'> {
    return this.table;
  }

  get(key: Key): Value | undefined {
    const name = nameOf(key);
    if (this.transactions.isWriting && this.unsettled.has(name)) return this.table.get(key);
    let value = this.newer.get(name);
    if (value === undefined) {
      value = this.older.get(name);
      if (value === undefined) value = this.table.get(key, this.transactions.lasting) ?? null;
      this.remember(name, value);
    }
    return value ?? undefined;
  }

  /** Inside `Store.write`. No value removes the key. */
  set(key: Key, value: Value | undefined): void {
    const name = nameOf(key);
    this.unsettled.set(name, (this.unsettled.get(name) ?? 0) + 1);
    this.transactions.afterCommit(() => {
      const others = (this.unsettled.get(name) ?? 1) - 1;
      if (others > 0) this.unsettled.set(name, others);
      else this.unsettled.delete(name);
      this.newer.delete(name);
      this.older.delete(name);
    });
    if (value === undefined) this.table.removeSync(key);
    else this.table.putSync(key, value);
  }

  private remember(name: string, value: Value | null): void {
    if (this.newer.size >= KEYS_A_GENERATION) [this.older, this.newer] = [this.newer, new Map()];
    this.newer.set(name, value);
  }
}

function nameOf(key: string | string[]): string {
  return typeof key === 'string' ? key : key.join('\0');
}
