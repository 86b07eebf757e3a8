import type { Database, GetOptions } from 'lmdb';
import { SkillgestureError } from '../../protocol/errors.ts';
import { hashBytes, hashInTurns } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import type { Store } from './store.ts';

const COPIED_AT_ONCE = 1024 * 1024;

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

  /** `get` that lets other callers be served while a large one is copied and checked. */
  async getInTurns(hash: string): Promise<Buffer> {
    const bytes = await this.copyInTurns(hash);
    if (bytes && (await hashInTurns(bytes)) === hash) return bytes;
    throw unusable(hash, bytes);
  }

  /** For a caller with a checksum of its own. The bytes last only until the next read of the store. */
  borrowUnchecked(hash: string): Buffer | undefined {
    const shared = (this.table as FastTable).getBinaryFast(hash, this.store.lasting);
    // A large value comes as a plain Uint8Array.
    return shared && Buffer.from(shared.buffer, shared.byteOffset, shared.length);
  }

  private async copyInTurns(hash: string): Promise<Buffer | undefined> {
    const stored = this.borrowUnchecked(hash);
    if (!stored) return undefined;
    const copy = Buffer.allocUnsafe(stored.length);
    stored.copy(copy, 0, 0, COPIED_AT_ONCE);
    for (let at = COPIED_AT_ONCE; at < copy.length; at += COPIED_AT_ONCE) {
      await pace();
      // A loan does not outlast a pause. For a large value another costs nothing, being a view of the file.
      this.borrowUnchecked(hash)
        ?.subarray(at, at + COPIED_AT_ONCE)
        .copy(copy, at);
    }
    return copy;
  }
}

function unusable(hash: string, bytes: Buffer | undefined): SkillgestureError {
  const message = `Stored content ${hash.slice(0, 12)} is ${bytes ? 'damaged' : 'missing'}. Run \`skillgesture doctor\`.`;
  return new SkillgestureError('STORE_CORRUPT', message);
}
