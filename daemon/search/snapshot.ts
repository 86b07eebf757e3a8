import { inBatches, readCacheFile, writeCacheFile } from './cache-file.ts';
import { Postings, type PostingsState } from './postings.ts';
import { type IndexedDocument, TextIndex } from './text-index.ts';

const DOCUMENTS_PER_FRAME = 200;

type Frame = { table: PostingsState } | { page: Uint32Array } | { documents: (IndexedDocument | undefined)[] };

function* framesOf({ postings, documents }: TextIndex): Generator<Frame> {
  yield { table: { ...postings.state, pages: [] } };
  for (const page of postings.state.pages) yield { page };
  for (const batch of inBatches(documents, DOCUMENTS_PER_FRAME)) yield { documents: batch };
}

/** The index must not change until this has finished. */
export function saveIndex(path: string, stamp: string, index: TextIndex): Promise<void> {
  return writeCacheFile(path, stamp, framesOf(index));
}

/** The saved index, or an empty one. Either way it has yet to be compared with the library. */
export async function loadIndex(path: string, stamp: string): Promise<TextIndex> {
  const frames = ((await readCacheFile(path, stamp)) ?? []) as Frame[];
  const table = frames.find((frame) => 'table' in frame)?.table;
  if (!table) return new TextIndex();
  const pages = frames.flatMap((frame) => ('page' in frame ? [frame.page] : []));
  const documents = frames.flatMap((frame) => ('documents' in frame ? frame.documents : []));
  return new TextIndex(new Postings({ ...table, pages }), documents);
}
