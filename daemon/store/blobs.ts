import type { Database, GetOptions } from 'lmdb';
import { SkillgestureError } from '../../protocol/errors.ts';
import { hashBytes, hashInTurns } from '../folders/files.ts';
import type { Store } from './store.ts';

/** lmdb's types leave out the options, which it takes as `get` does. */
type FastTable = { getBinaryFast(key: string, options?: GetOptions): Buffer | undefined };

/** Immutable bytes, stored once under their SHA-256. */
export class Blobs {
  private readonly table: Database<Buffer, string>;

  constructor(private readonly store: Store) {
    this.table = store.binaryTable('blobs');
  }

  /** Inside `Store.write`. Storing the same bytes again mends a damaged copy. */
  put(bytes: Buffer, hash = hashBytes(bytes)): string {
    if (!this.table.getBinary(hash)?.equals(bytes)) this.table.putSync(hash, bytes);
    return hash;
  }

  /** LMDB has no checksums of its own, and would serve a flipped byte. */
  get(hash: string): Buffer {
    const bytes = this.table.getBinary(hash);
    if (bytes && hashBytes(bytes) === hash) return bytes;
    throw unusable(hash, bytes);
  }

  /** `get` that lets other callers be served while a large one is checked. */
  async getInTurns(hash: string): Promise<Buffer> {
    const bytes = this.table.getBinary(hash);
    if (bytes && (await hashInTurns(bytes)) === hash) return bytes;
    throw unusable(hash, bytes);
  }

  /** For a caller with a checksum of its own. The bytes last only until the next read of the store. */
  borrowUnchecked(hash: string): Buffer | undefined {
    const shared = (this.table as FastTable).getBinaryFast(hash, this.store.lasting);
    return shared?.subarray(0, shared.length);
  }
}

function unusable(hash: string, bytes: Buffer | undefined): SkillgestureError {
  const message = `Stored content ${hash.slice(0, 12)} is ${bytes ? 'damaged' : 'missing'}. Run \`skillgesture doctor\`.`;
  return new SkillgestureError('STORE_CORRUPT', message);
}
