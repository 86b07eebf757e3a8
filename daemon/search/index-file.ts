import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import type { Database } from 'lmdb';
import { BUILD } from '../../protocol/build.ts';
import { homePath } from '../../protocol/home.ts';
import type { Library } from '../library.ts';
import type { Pause } from './give-way.ts';
import { loadSnapshot, type Snapshot, saveSnapshot } from './snapshot.ts';
import { TextIndex } from './text-index.ts';

/** Another build may analyse text differently. */
const STAMP = `index ${BUILD.version} ${BUILD.builtAt}`;
const RECEIPT = 'searchReceipt';

/**
 * The store's word that a snapshot holds all its skills as of one revision. The revision alone would not do: a restored
 * or another store can reach the same number with other skills, but it has no receipt for this snapshot.
 */
interface Receipt {
  snapshot: string;
  revision: number;
}

interface LibrarySnapshot extends Snapshot {
  /** Whether it still holds every stored skill as it is. */
  isCurrent(): boolean;
}

/** The index's file in the home, and whether it can be taken on trust. */
export class IndexFile {
  private readonly path: string;
  private readonly receipts: Database<Receipt, string>;
  private commits = 0;

  constructor(private readonly library: Library) {
    this.path = join(homePath(library.home, 'cache'), 'search-index');
    this.receipts = library.store.table('meta');
    library.skills.on('committed', () => this.commits++);
  }

  /** The saved index, or an empty one. Unless it `isCurrent`, it has yet to be compared with the stored skills. */
  async load(): Promise<{ index: TextIndex; isCurrent: boolean }> {
    const loaded = await loadSnapshot(this.path, STAMP);
    if (!loaded) return { index: new TextIndex(), isCurrent: false };
    const receipt = this.receipts.get(RECEIPT);
    return { index: loaded.index, isCurrent: receipt?.snapshot === loaded.id && receipt.revision === this.revision };
  }

  /** `isCurrent` says that the index holds every write that has been announced. */
  snapshotOf(index: TextIndex, isCurrent: boolean): LibrarySnapshot {
    const { revision, commits } = this;
    // An import into a new store sets the revision, and may leave it at 0.
    const isWhole = isCurrent && revision > 0 && index.documents.every((document) => document?.fingerprint !== 0);
    return {
      id: randomUUID(),
      index,
      documents: [...index.documents],
      // A write shows in the revision a moment before it is announced.
      isCurrent: () => isWhole && this.revision === revision && this.commits === commits,
    };
  }

  /** Gives the index as it was saved. */
  async save(snapshot: LibrarySnapshot, pause: Pause): Promise<TextIndex> {
    await saveSnapshot(this.path, STAMP, snapshot, pause);
    if (snapshot.isCurrent()) {
      await this.library.store.write(() => {
        if (snapshot.isCurrent()) this.receipts.putSync(RECEIPT, { snapshot: snapshot.id, revision: this.revision });
      });
    }
    const loaded = await loadSnapshot(this.path, STAMP);
    if (loaded?.id === snapshot.id) return loaded.index;
    await loaded?.index.close();
    throw new Error(`${this.path} was deleted or replaced as soon as it was written`);
  }

  private get revision(): number {
    return this.library.store.counter('catalogRevision');
  }
}
