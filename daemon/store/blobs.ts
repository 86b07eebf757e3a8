import type { Database } from 'lmdb';
import { SkillgestureError } from '../../protocol/errors.ts';
import { hashBytes } from '../folders/files.ts';
import type { Store } from './store.ts';

/** Immutable bytes, stored once under their SHA-256. */
export class Blobs {
  private readonly table: Database<Buffer, string>;

  constructor(store: Store) {
    this.table = store.binaryTable('blobs');
  }

  /** Inside `Store.write`. Storing the same bytes again mends a damaged copy. */
  put(bytes: Buffer, hash = hashBytes(bytes)): string {
    if (!this.table.getBinary(hash)?.equals(bytes)) this.table.putSync(hash, bytes);
    return hash;
  }

  get(hash: string): Buffer {
    return checked(this.table.getBinary(hash), hash);
  }

  /** Spares an allocation, but the bytes last only until the next read of the store. */
  borrow(hash: string): Buffer {
    const shared = this.table.getBinaryFast(hash);
    return checked(shared?.subarray(0, shared.length), hash);
  }
}

/** LMDB has no checksums of its own, and would serve a flipped byte. */
function checked(bytes: Buffer | undefined, hash: string): Buffer {
  if (bytes && hashBytes(bytes) === hash) return bytes;
  const message = `Stored content ${hash.slice(0, 12)} is ${bytes ? 'damaged' : 'missing'}. Run \`skillgesture doctor\`.`;
  throw new SkillgestureError('STORE_CORRUPT', message);
}
