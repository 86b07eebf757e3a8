import type { Steps } from './steps.ts';
import { hashText } from './words.ts';

const PAGE_BITS = 17;
const PAGE_WORDS = 1 << PAGE_BITS;
const CHUNK_HEADER = 2;
const LONGEST_CHUNK = 254;
const STRONGEST = 255;
const MOST_LOAD = 0.7;
const SLOTS_PER_STEP = 8192;

export interface PostingsState {
  /** An open-addressed table of feature hashes; 0 is a free slot. */
  keys: Float64Array;
  /** For each slot, the address of its list's newest chunk. */
  tails: Uint32Array;
  lengths: Uint32Array;
  pages: Uint32Array[];
  features: number;
  nextAddress: number;
}

function emptyTable(slots: number): Pick<PostingsState, 'keys' | 'tails' | 'lengths'> {
  return { keys: new Float64Array(slots), tails: new Uint32Array(slots), lengths: new Uint32Array(slots) };
}

function slotOf(keys: Float64Array, key: number): number {
  const last = keys.length - 1;
  let slot = key & last;
  while (keys[slot] !== 0 && keys[slot] !== key) slot = (slot + 1) & last;
  return slot;
}

/**
 * For each feature, the documents that have it, in a few large typed arrays that the garbage collector never walks.
 * A list is a chain of chunks, `[previous chunk, capacity << 16 | used, ...postings]`, so adding never moves or merges
 * anything. A posting is `document << 8 | strength`.
 */
export class Postings {
  // Address 0 ends a chain, so no chunk lives there.
  constructor(readonly state: PostingsState = { ...emptyTable(1024), pages: [], features: 0, nextAddress: 1 }) {}

  /** The feature's list, valid until the next change. A feature that no document has gives an empty list. */
  find(feature: string): number {
    return slotOf(this.state.keys, hashText(feature));
  }

  lengthOf(list: number): number {
    return this.state.lengths[list] as number;
  }

  /** Makes room for this many new features. It must come before they are added. */
  *reserve(count: number): Steps {
    const { keys, tails, lengths, features } = this.state;
    const needed = (features + count) / MOST_LOAD;
    if (needed <= keys.length) return;
    const grown = emptyTable(2 ** Math.ceil(Math.log2(needed)));
    for (let old = 0; old < keys.length; old++) {
      if (old % SLOTS_PER_STEP === 0) yield;
      const key = keys[old] as number;
      if (key === 0) continue;
      const slot = slotOf(grown.keys, key);
      grown.keys[slot] = key;
      grown.tails[slot] = tails[old] as number;
      grown.lengths[slot] = lengths[old] as number;
    }
    Object.assign(this.state, grown);
  }

  add(feature: string, document: number, strength: number): void {
    this.append(hashText(feature), (document << 8) | Math.ceil(strength * STRONGEST));
  }

  /** How many of the list's documents are 1 in the mask. */
  count(list: number, mask: Uint8Array): number {
    let count = 0;
    this.eachChunk(list, (page, start, end) => {
      for (let i = start; i < end; i++) count += mask[(page[i] as number) >>> 8] as number;
    });
    return count;
  }

  documentsOf(list: number): number[] {
    const documents: number[] = [];
    this.eachChunk(list, (page, start, end) => {
      for (let i = start; i < end; i++) documents.push((page[i] as number) >>> 8);
    });
    return documents;
  }

  /** For each document `d` of the list, adds `weight` times its strength to `totals[2d]` and `evidence` to `totals[2d + 1]`. */
  accumulate(list: number, weight: number, evidence: number, totals: Float32Array): void {
    this.eachChunk(list, (page, start, end) => addChunk(page, start, end, weight / STRONGEST, evidence, totals));
  }

  /** A copy in which document `d` is `numbers[d]`, or is left out if that is negative. */
  *renumbered(numbers: Int32Array): Steps<Postings> {
    const copy = new Postings();
    Object.assign(copy.state, emptyTable(this.state.keys.length));
    for (const [list, key] of this.state.keys.entries()) {
      if (key === 0) continue;
      this.eachChunk(list, (page, start, end) => {
        for (let i = start; i < end; i++) {
          const posting = page[i] as number;
          const document = numbers[posting >>> 8] as number;
          if (document >= 0) copy.append(key, (document << 8) | (posting & STRONGEST));
        }
      });
      yield;
    }
    return copy;
  }

  private eachChunk(list: number, visit: (page: Uint32Array, start: number, end: number) => void): void {
    for (let address = this.state.tails[list] as number; address !== 0; ) {
      const page = this.pageOf(address);
      const at = address % PAGE_WORDS;
      visit(page, at + CHUNK_HEADER, at + CHUNK_HEADER + ((page[at + 1] as number) & 0xffff));
      address = page[at] as number;
    }
  }

  private pageOf(address: number): Uint32Array {
    return this.state.pages[address >>> PAGE_BITS] as Uint32Array;
  }

  private append(key: number, posting: number): void {
    const { state } = this;
    const list = slotOf(state.keys, key);
    const length = this.lengthOf(list);
    if (length === 0) {
      state.keys[list] = key;
      state.features++;
    }
    let address = state.tails[list] as number;
    let sizes = length === 0 ? 0 : (this.pageOf(address)[(address % PAGE_WORDS) + 1] as number);
    if (sizes >>> 16 === (sizes & 0xffff)) {
      const capacity = Math.min(LONGEST_CHUNK, 2 + (length >>> 1));
      address = this.newChunk(address, capacity);
      state.tails[list] = address;
      sizes = capacity << 16;
    }
    const page = this.pageOf(address);
    const at = address % PAGE_WORDS;
    page[at + CHUNK_HEADER + (sizes & 0xffff)] = posting;
    page[at + 1] = sizes + 1;
    state.lengths[list] = length + 1;
  }

  private newChunk(previous: number, capacity: number): number {
    const { state } = this;
    const pagesEnd = state.pages.length * PAGE_WORDS;
    if (state.nextAddress + CHUNK_HEADER + capacity > pagesEnd) {
      state.pages.push(new Uint32Array(PAGE_WORDS));
      state.nextAddress = Math.max(state.nextAddress, pagesEnd);
    }
    const address = state.nextAddress;
    state.nextAddress += CHUNK_HEADER + capacity;
    this.pageOf(address)[address % PAGE_WORDS] = previous;
    return address;
  }
}

/** The innermost loop of a search, kept free of captured variables so that they stay in registers. */
function addChunk(
  page: Uint32Array,
  start: number,
  end: number,
  unit: number,
  evidence: number,
  totals: Float32Array,
): void {
  for (let i = start; i < end; i++) {
    const posting = page[i] as number;
    const at = (posting >>> 8) * 2;
    (totals[at] as number) += unit * (posting & STRONGEST);
    (totals[at + 1] as number) += evidence;
  }
}
