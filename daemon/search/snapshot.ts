import type { Steps } from '../folders/pace.ts';
import { type Bulk, inBatches, readCacheFile, writeCacheFile } from './cache-file.ts';
import type { Pause } from './give-way.ts';
import { Postings } from './postings.ts';
import { type IndexedDocument, TextIndex } from './text-index.ts';
import { SavedUnits, UnitWriter } from './units.ts';

const DOCUMENTS_PER_FRAME = 500;

/** An index at one moment between two changes. Postings are only ever added, so its documents are all there is to hold. */
export interface Snapshot {
  /** Unique to this snapshot. */
  id: string;
  index: TextIndex;
  documents: TextIndex['documents'];
}

type Frames = [{ id: string }, Bulk, ArrayBuffer, ArrayBuffer, ArrayBuffer, ...IndexedDocument[][]];

function* framesOf({ id, index, documents }: Snapshot, pause: Pause): Generator<object> {
  const out = new UnitWriter();
  const kept: IndexedDocument[] = [];
  let directory: ArrayBufferView[] = [];

  function* writeUnits(): Steps {
    let next = 0;
    const numbers = Int32Array.from(documents, (document) => (document ? next++ : -1));
    directory = yield* index.postings.save(numbers, out);
    for (const document of documents) {
      if (!document) continue;
      kept.push({ ...document, sequence: out.address });
      const sequence = index.sequenceOf(document);
      for (let at = 0; at < document.length; at++) out.push(sequence[at] as number);
      yield;
    }
  }

  async function* pieces(): AsyncGenerator<Uint16Array> {
    for (const _ of writeUnits()) {
      if (out.isFull) yield out.take();
      const paused = pause();
      if (paused) await paused;
    }
    if (!index.units.isIntact) throw new Error('The saved index was overwritten while it was in use');
    yield out.take();
  }

  yield { id };
  yield pieces();
  yield* directory;
  yield* inBatches(kept, DOCUMENTS_PER_FRAME);
}

/** Leaves out removed documents, and numbers the rest afresh. The index may change meanwhile. */
export function saveSnapshot(path: string, stamp: string, snapshot: Snapshot, pause: Pause): Promise<void> {
  return writeCacheFile(path, stamp, framesOf(snapshot, pause));
}

/** The index keeps the file open until it is closed. */
export async function loadSnapshot(path: string, stamp: string): Promise<Omit<Snapshot, 'documents'> | undefined> {
  const frames = await readCacheFile(path, stamp);
  if (!frames) return undefined;
  const [{ id }, units, keys, slots, lists, ...batches] = frames as Frames;
  const saved = new SavedUnits(units);
  return { id, index: new TextIndex(Postings.load(keys, slots, lists, saved), batches.flat(), saved) };
}
