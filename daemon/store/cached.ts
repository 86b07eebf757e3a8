import type { Database } from 'lmdb';
import { LRUCache } from 'lru-cache';

/** Several pages' worth. The library's size does not matter to it. */
const REMEMBERED_KEYS = 3000;

interface Transactions {
  readonly isWriting: boolean;
  afterCommit(callback: () => void): void;
}

/**
 * A table whose recent answers, absences included, are kept decoded. Callers share those values and must not change
 * them. A transaction goes past the cache, and what it wrote is forgotten before the write is acknowledged.
 */
export class CachedTable<Value, Key extends string | string[] = string> {
  private readonly recent = new LRUCache<string, { value: Value | undefined }>({ max: REMEMBERED_KEYS });

  constructor(
    private readonly transactions: Transactions,
    private readonly table: Database<Value, Key>,
  ) {}

  /** For ranges and counts. */
  get stored(): Pick<Database<Value, Key>, 'getRange' | 'getKeys' | 'getKeysCount'> {
    return this.table;
  }

  get(key: Key): Value | undefined {
    if (this.transactions.isWriting) return this.table.get(key);
    const name = nameOf(key);
    let entry = this.recent.get(name);
    if (!entry) {
      entry = { value: this.table.get(key) };
      this.recent.set(name, entry);
    }
    return entry.value;
  }

  /** Inside `Store.write`. No value removes the key. */
  set(key: Key, value: Value | undefined): void {
    this.transactions.afterCommit(() => this.recent.delete(nameOf(key)));
    if (value === undefined) this.table.removeSync(key);
    else this.table.putSync(key, value);
  }
}

function nameOf(key: string | string[]): string {
  return typeof key === 'string' ? key : key.join('\0');
}
