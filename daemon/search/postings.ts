import type { Steps } from './steps.ts';

const PAGE_BITS = 18;
const PAGE_UNITS = 1 << PAGE_BITS;
const IN_PAGE = PAGE_UNITS - 1;
/** A chunk's header. The address of the previous chunk takes two units. */
const [PREVIOUS, CAPACITY, USED, CHUNK_HEADER] = [0, 2, 3, 4];
const LONGEST_CHUNK = 1020;
/** A slot's entry in `lists`. */
const [NEWEST_CHUNK, NEWEST_DOCUMENT, LENGTH, LIST_FIELDS] = [0, 1, 2, 3];
const STRONGEST = 255;
const LONGEST_GAP = 255;
const LONGEST_SKIP = 0xff00;
const MOST_LOAD = 0.7;
const SLOTS_PER_STEP = 8192;

/** What stands for 1 in totals, which are whole numbers. The longest query stays far from overflowing them. */
export const POINT = 1 << 15;

export interface PostingsState {
  /** An open-addressed table of feature hashes; 0 is a free slot. */
  keys: Float64Array;
  /** For each slot, where its list ends and how long it is. */
  lists: Uint32Array;
  pages: Uint16Array[];
  features: number;
  nextAddress: number;
}

/** Reads the units from `start` to `end`, whose newest is of `document`, and gives the document before them. */
type ChunkReader = (page: Uint16Array, start: number, end: number, document: number) => number;

function emptyTable(slots: number): Pick<PostingsState, 'keys' | 'lists'> {
  return { keys: new Float64Array(slots), lists: new Uint32Array(slots * LIST_FIELDS) };
}

function slotOf(keys: Float64Array, key: number): number {
  const last = keys.length - 1;
  let slot = key & last;
  while (keys[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & last;
  return slot;
}

/**
 * For each feature, the documents that have it, in a few large typed arrays that the garbage collector never walks.
 * A list is a chain of chunks, each filled from its end, so adding never moves anything and reading goes from the
 * newest document to the oldest. A search waits mostly for memory, so a posting is 16 bits:
 * `gap to the document before << 8 | strength`. A unit with no strength is the rest of a longer gap.
 */
export class Postings {
  // Address 0 ends a chain, so no chunk lives there.
  constructor(readonly state: PostingsState = { ...emptyTable(1024), pages: [], features: 0, nextAddress: 1 }) {}

  /** The feature's list, valid until the next change. A feature that no document has gives an empty list. */
  find(feature: number): number {
    return slotOf(this.state.keys, feature);
  }

  lengthOf(list: number): number {
    return this.state.lists[list * LIST_FIELDS + LENGTH] as number;
  }

  /** Makes room for this many new features. It must come before they are added. */
  *reserve(count: number): Steps {
    const { keys, lists, features } = this.state;
    const needed = (features + count) / MOST_LOAD;
    if (needed <= keys.length) return;
    const grown = emptyTable(2 ** Math.ceil(Math.log2(needed)));
    for (let old = 0; old < keys.length; old++) {
      if (old % SLOTS_PER_STEP === 0) yield;
      const key = keys[old] as number;
      if (key === 0) continue;
      const slot = slotOf(grown.keys, key);
      grown.keys[slot] = key;
      for (let field = 0; field < LIST_FIELDS; field++) {
        grown.lists[slot * LIST_FIELDS + field] = lists[old * LIST_FIELDS + field] as number;
      }
    }
    Object.assign(this.state, grown);
  }

  /** Documents must come in rising order, and strengths be above 0 and at most 1. */
  add(document: number, features: Float64Array, strengths: Float64Array): void {
    for (let at = 0; at < features.length; at++) {
      this.append(features[at] as number, document, Math.ceil((strengths[at] as number) * STRONGEST));
    }
  }

  /** How many of the list's documents are 1 in the mask. */
  count(list: number, mask: Uint8Array): number {
    let count = 0;
    this.eachPosting(list, (document) => {
      count += mask[document] as number;
    });
    return count;
  }

  documentsOf(list: number): number[] {
    const documents: number[] = [];
    this.eachPosting(list, (document) => documents.push(document));
    return documents;
  }

  /** For each document `d` of the list, adds `weight` times its strength to `totals[2d]` and `evidence` to `totals[2d + 1]`. */
  accumulate(list: number, weight: number, evidence: number, totals: Int32Array): void {
    const [points, proof] = [Math.ceil((weight * POINT) / STRONGEST) | 0, Math.ceil(evidence * POINT) | 0];
    this.eachChunk(list, (page, start, end, document) => addChunk(page, start, end, document, points, proof, totals));
  }

  /** A copy in which document `d` is `numbers[d]`, or is left out if that is negative. The order must be kept. */
  *renumbered(numbers: Int32Array): Steps<Postings> {
    const copy = new Postings();
    Object.assign(copy.state, emptyTable(this.state.keys.length));
    for (const [list, key] of this.state.keys.entries()) {
      if (key === 0) continue;
      const kept: number[] = [];
      this.eachPosting(list, (old, strength) => {
        const document = numbers[old] as number;
        if (document >= 0) kept.push(strength, document);
      });
      while (kept.length > 0) copy.append(key, kept.pop() as number, kept.pop() as number);
      yield;
    }
    return copy;
  }

  private eachPosting(list: number, visit: (document: number, strength: number) => void): void {
    this.eachChunk(list, (page, start, end, newest) => {
      let document = newest;
      for (let i = start; i < end; i++) {
        const unit = page[i] as number;
        const strength = unit & STRONGEST;
        if (strength !== 0) visit(document, strength);
        document -= strength === 0 ? unit : unit >>> 8;
      }
      return document;
    });
  }

  private eachChunk(list: number, read: ChunkReader): void {
    const { lists } = this.state;
    let document = (lists[list * LIST_FIELDS + NEWEST_DOCUMENT] as number) | 0;
    for (let address = lists[list * LIST_FIELDS + NEWEST_CHUNK] as number; address !== 0; ) {
      const page = this.pageOf(address);
      const at = address & IN_PAGE;
      const end = at + CHUNK_HEADER + (page[at + CAPACITY] as number);
      document = read(page, end - (page[at + USED] as number), end, document);
      address = ((page[at + PREVIOUS] as number) << 16) | (page[at + PREVIOUS + 1] as number);
    }
  }

  private pageOf(address: number): Uint16Array {
    return this.state.pages[address >>> PAGE_BITS] as Uint16Array;
  }

  private append(key: number, document: number, strength: number): void {
    const { keys, lists } = this.state;
    const slot = slotOf(keys, key);
    const entry = slot * LIST_FIELDS;
    if (keys[slot] === 0) {
      keys[slot] = key;
      this.state.features++;
      lists[entry + NEWEST_DOCUMENT] = document;
      this.addChunkTo(entry);
    }
    let gap = document - (lists[entry + NEWEST_DOCUMENT] as number);
    while (gap > LONGEST_GAP) {
      const skip = Math.min(LONGEST_SKIP, gap & ~LONGEST_GAP);
      this.appendUnit(entry, skip);
      gap -= skip;
    }
    this.appendUnit(entry, (gap << 8) | strength);
    lists[entry + NEWEST_DOCUMENT] = document;
    (lists[entry + LENGTH] as number)++;
  }

  private appendUnit(entry: number, unit: number): void {
    const address = this.state.lists[entry + NEWEST_CHUNK] as number;
    const page = this.pageOf(address);
    const at = address & IN_PAGE;
    const free = (page[at + CAPACITY] as number) - (page[at + USED] as number);
    if (free === 0) {
      this.addChunkTo(entry);
      this.appendUnit(entry, unit);
      return;
    }
    page[at + CHUNK_HEADER + free - 1] = unit;
    (page[at + USED] as number)++;
  }

  private addChunkTo(entry: number): void {
    const { state } = this;
    const length = state.lists[entry + LENGTH] as number;
    const capacity = length === 0 ? 1 : Math.min(LONGEST_CHUNK, 8 + (length >>> 1));
    const pagesEnd = state.pages.length * PAGE_UNITS;
    if (state.nextAddress + CHUNK_HEADER + capacity > pagesEnd) {
      state.pages.push(new Uint16Array(PAGE_UNITS));
      state.nextAddress = Math.max(state.nextAddress, pagesEnd);
    }
    const page = this.pageOf(state.nextAddress);
    const at = state.nextAddress & IN_PAGE;
    const previous = state.lists[entry + NEWEST_CHUNK] as number;
    page[at + PREVIOUS] = previous >>> 16;
    page[at + PREVIOUS + 1] = previous & 0xffff;
    page[at + CAPACITY] = capacity;
    state.lists[entry + NEWEST_CHUNK] = state.nextAddress;
    state.nextAddress += CHUNK_HEADER + capacity;
  }
}

/** The innermost loop of a search. It names no outer constant, since a bundle makes each a variable to load and check. */
function addChunk(
  page: Uint16Array,
  start: number,
  end: number,
  newest: number,
  points: number,
  evidence: number,
  totals: Int32Array,
): number {
  let document = newest | 0;
  for (let i = start; i < end; i++) {
    const unit = page[i] as number;
    const strength = unit & 0xff;
    if (strength === 0) {
      document = (document - unit) | 0;
      continue;
    }
    const at = document << 1;
    totals[at] = ((totals[at] as number) + Math.imul(points, strength)) | 0;
    totals[at | 1] = ((totals[at | 1] as number) + evidence) | 0;
    document = (document - (unit >>> 8)) | 0;
  }
  return document;
}
