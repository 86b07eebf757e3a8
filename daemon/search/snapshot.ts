import { pace } from '../folders/pace.ts';
import { inBatches, readCacheFile, writeCacheFile } from './cache-file.ts';
import { Postings, type PostingsState } from './postings.ts';
import { type IndexedDocument, TextIndex } from './text-index.ts';

const DOCUMENTS_PER_FRAME = 200;

type Outline = Pick<PostingsState, 'features' | 'nextAddress'> & { pages: number };
type SavedDocument = Omit<IndexedDocument, 'sequence'> & { sequence: number };

/** The outline, the table's two arrays, the pages, and then each batch of documents followed by their sequences. */
function* framesOf({ postings, documents }: TextIndex): Generator<object> {
  const { keys, lists, pages, features, nextAddress } = postings.state;
  yield { features, nextAddress, pages: pages.length } satisfies Outline;
  yield* [keys, lists, ...pages];
  for (const batch of inBatches(documents, DOCUMENTS_PER_FRAME)) {
    yield batch.map(
      (document) => document && ({ ...document, sequence: document.sequence.length } satisfies SavedDocument),
    );
    const sequences = batch.flatMap((document) => document?.sequence ?? []);
    yield Buffer.concat(
      sequences.map(({ buffer, byteOffset, byteLength }) => new Uint8Array(buffer, byteOffset, byteLength)),
    );
  }
}

/** The index must not change until this has finished. */
export function saveIndex(path: string, stamp: string, index: TextIndex): Promise<void> {
  return writeCacheFile(path, stamp, framesOf(index));
}

/** The saved index, or an empty one. Either way it has yet to be compared with the library. */
export async function loadIndex(path: string, stamp: string): Promise<TextIndex> {
  const frames = await readCacheFile(path, stamp);
  if (!frames) return new TextIndex();
  const outline = frames.shift() as Outline;
  const nextBytes = (): ArrayBuffer => frames.shift() as ArrayBuffer;
  const postings = new Postings({
    keys: new Float64Array(nextBytes()),
    lists: new Uint32Array(nextBytes()),
    pages: Array.from({ length: outline.pages }, () => new Uint16Array(nextBytes())),
    features: outline.features,
    nextAddress: outline.nextAddress,
  });
  const documents: (IndexedDocument | undefined)[] = [];
  while (frames.length > 0) {
    const batch = frames.shift() as (SavedDocument | undefined)[];
    const sequences = new Uint16Array(nextBytes());
    let end = 0;
    for (const saved of batch) {
      const start = end;
      end += saved?.sequence ?? 0;
      documents.push(saved && { ...saved, sequence: sequences.subarray(start, end) });
    }
    await pace();
  }
  return new TextIndex(postings, documents);
}
