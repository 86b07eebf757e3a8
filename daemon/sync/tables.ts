import { hashBytes } from '../folders/files.ts';
import { childPath, isInside } from '../folders/find.ts';
import type { Store } from '../store/store.ts';
import type { SyncTables } from './journal.ts';
import type { PathTable } from './links.ts';

/** At three bytes a character, this much of a path and a hash still fit an LMDB key. */
const KEY_CHARS = 600;

/** Keys start with the path, so that the folders under one are a range. */
function keyOf(path: string): string {
  return path.length < KEY_CHARS ? childPath(path, '') : path.slice(0, KEY_CHARS) + hashBytes(path);
}

function openPathTable<Value>(store: Store, name: string): PathTable<Value> {
  const table = store.table<[path: string, value: Value]>(name);
  return {
    get: (path) => table.get(keyOf(path))?.[1],
    *under(folder) {
      const start = childPath(folder, '').slice(0, KEY_CHARS);
      for (const { key, value } of table.getRange({ start, snapshot: false })) {
        if (!key.startsWith(start)) return;
        if (isInside(folder, value[0])) yield value;
      }
    },
    save: (entries) =>
      store.write(() => {
        for (const [path, value] of entries) {
          if (value === undefined) table.removeSync(keyOf(path));
          else table.putSync(keyOf(path), [path, value]);
        }
      }),
  };
}

export function openSyncTables(store: Store): SyncTables {
  return {
    links: openPathTable(store, 'sync.links'),
    journal: openPathTable(store, 'sync.journal'),
    leftOut: openPathTable(store, 'sync.left-out'),
  };
}
