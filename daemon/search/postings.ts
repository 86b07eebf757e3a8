import type { Steps } from '../folders/pace.ts';
import { grown } from './grown.ts';
import { Numbering } from './numbering.ts';
import { Arena, IN_PAGE, SavedUnits, type UnitWriter } from './units.ts';

/** A chunk's header. The address of the previous chunk takes two units. */
const [PREVIOUS, CAPACITY, USED, CHUNK_HEADER] = [0, 2, 3, 4];
const LONGEST_CHUNK = 1020;
/** A list's entry in `lists`. Its saved units begin where those of the list before it end. */
const [NEWEST_CHUNK, NEWEST_DOCUMENT, LENGTH, SAVED_END, LIST_FIELDS] = [0, 1, 2, 3, 4];
const STRONGEST = 255;
const LONGEST_GAP = 255;
const LONGEST_SKIP = 0xff00;
const LISTS_PER_STEP = 32;

/** What stands for 1 in totals, which are whole numbers. The longest query stays far from overflowing them. */
export const POINT = 1 << 15;

/** Reads the units from `start` to `end`, whose newest is of `document`, and gives the document before them. */
type ChunkReader = (page: Uint16Array, start: number, end: number, document: number) => number;

/** As much of a gap as one unit with no strength can hold. */
const skipOf = (gap: number): number => Math.min(LONGEST_SKIP, gap & ~LONGEST_GAP);

/**
 * For each feature, the documents that have it, from the newest to the oldest. A posting is one unit of 16 bits:
 * `gap to the document before << 8 | strength`. A unit with no strength is the rest of a longer gap.
 * A list ends with its saved units. What was added since is a chain of chunks in memory, each filled from its end, so
 * adding never moves anything, and the garbage collector has only a few large arrays to see.
 */
export class Postings {
  readonly arena = new Arena();

  constructor(
    /** A feature's number is its list. List 0 stays empty. */
    private readonly features = new Numbering(),
    private lists: Uint32Array = new Uint32Array(features.keys.length * LIST_FIELDS),
    private readonly saved = new SavedUnits(),
  ) {}

  /** From what `save` gave. */
  static load(keys: ArrayBuffer, slots: ArrayBuffer, lists: ArrayBuffer, saved: SavedUnits): Postings {
    const features = new Float64Array(keys);
    const numbering = new Numbering(features, new Uint32Array(slots), features.length);
    return new Postings(numbering, new Uint32Array(lists), saved);
  }

  /** The feature's list. A feature that no document has gives an empty list. */
  find(feature: number): number {
    return this.features.find(feature);
  }

  lengthOf(list: number): number {
    return this.lists[list * LIST_FIELDS + LENGTH] as number;
  }

  /** Makes room for this many new features. It must come before they are added. */
  *reserve(count: number): Steps {
    yield* this.features.reserve(count);
    const needed = this.features.keys.length * LIST_FIELDS;
    if (needed !== this.lists.length) this.lists = grown(this.lists, needed);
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
    // After each write, this loop is most of a search. It is kept free of calls.
    this.eachChunk(list, (page, start, end, newest) => {
      let document = newest | 0;
      let inChunk = 0;
      for (let i = start; i < end; i++) {
        const unit = page[i] as number;
        if ((unit & 0xff) === 0) document = (document - unit) | 0;
        else {
          inChunk = (inChunk + (mask[document] as number)) | 0;
          document = (document - (unit >>> 8)) | 0;
        }
      }
      count += inChunk;
      return document;
    });
    return count;
  }

  documentsOf(feature: number): number[] {
    const documents: number[] = [];
    this.eachPosting(this.find(feature), (document) => documents.push(document));
    return documents;
  }

  /** For each document `d` of the list, adds `weight` times its strength to `totals[2d]` and `evidence` to `totals[2d + 1]`. */
  accumulate(list: number, weight: number, evidence: number, totals: Int32Array): void {
    const [points, proof] = [Math.ceil((weight * POINT) / STRONGEST) | 0, Math.ceil(evidence * POINT) | 0];
    this.eachChunk(list, (page, start, end, document) => addChunk(page, start, end, document, points, proof, totals));
  }

  /**
   * Writes each list's units from address 0, and gives the arrays that find them. Document `d` becomes `numbers[d]`, which
   * must keep the order, or is left out if that is negative or missing. So documents may be added meanwhile.
   */
  *save(numbers: Int32Array, out: UnitWriter): Steps<ArrayBufferView[]> {
    const end = this.features.next;
    const copy = new Postings();
    yield* copy.reserve(end);
    for (let list = 1; list < end; list++) {
      if (list % LISTS_PER_STEP === 0) yield;
      const [newest, length] = this.writeList(list, numbers, out);
      if (length === 0) continue;
      const entry = copy.features.add(this.features.keys[list] as number) * LIST_FIELDS;
      copy.lists[entry + NEWEST_DOCUMENT] = newest;
      copy.lists[entry + LENGTH] = length;
      copy.lists[entry + SAVED_END] = out.address;
    }
    const { keys, slots, next } = copy.features;
    return [keys.subarray(0, next), slots, copy.lists.subarray(0, next * LIST_FIELDS)];
  }

  /** Adds the documents of `other` from `first` to before `end`, which must be unsaved there, as `shift` further on. */
  *addFrom(other: Postings, first: number, end: number, shift: number): Steps {
    const { keys, next } = other.features;
    const late: number[] = [];
    const collect = (document: number, strength: number): void => {
      if (document >= first && document < end) late.push(strength, document + shift);
    };
    for (let list = 1; list < next; list++) {
      if ((other.lists[list * LIST_FIELDS + NEWEST_DOCUMENT] as number) < first) continue;
      other.eachPosting(list, collect, first);
      yield* this.reserve(1);
      while (late.length > 0) this.append(keys[list] as number, late.pop() as number, late.pop() as number);
      yield;
    }
  }

  private writeList(list: number, numbers: Int32Array, out: UnitWriter): [newest: number, length: number] {
    let [newest, length, last, lastStrength] = [0, 0, 0, 0];
    this.eachPosting(list, (old, strength) => {
      const document = numbers[old] ?? -1;
      if (document < 0) return;
      if (length++ === 0) newest = document;
      else {
        out.push((((last - document) & LONGEST_GAP) << 8) | lastStrength);
        for (let gap = last - document; gap > LONGEST_GAP; gap -= skipOf(gap)) out.push(skipOf(gap));
      }
      last = document;
      lastStrength = strength;
    });
    if (length > 0) out.push(lastStrength);
    return [newest, length];
  }

  private eachPosting(list: number, visit: (document: number, strength: number) => void, oldest = 0): void {
    const read: ChunkReader = (page, start, end, newest) => {
      let document = newest;
      for (let i = start; i < end; i++) {
        const unit = page[i] as number;
        const strength = unit & STRONGEST;
        if (strength !== 0) visit(document, strength);
        document -= strength === 0 ? unit : unit >>> 8;
      }
      return document;
    };
    this.eachChunk(list, read, oldest);
  }

  /** Stops where all the documents that are left are older than `oldest`. */
  private eachChunk(list: number, read: ChunkReader, oldest = 0): void {
    if (list === 0) return;
    const { lists } = this;
    const entry = list * LIST_FIELDS;
    let document = (lists[entry + NEWEST_DOCUMENT] as number) | 0;
    for (let address = lists[entry + NEWEST_CHUNK] as number; address !== 0 && document >= oldest; ) {
      const page = this.arena.pageOf(address);
      const at = address & IN_PAGE;
      const end = at + CHUNK_HEADER + (page[at + CAPACITY] as number);
      document = read(page, end - (page[at + USED] as number), end, document);
      address = ((page[at + PREVIOUS] as number) << 16) | (page[at + PREVIOUS + 1] as number);
    }
    const start = lists[entry - LIST_FIELDS + SAVED_END] as number;
    const length = (lists[entry + SAVED_END] as number) - start;
    if (length > 0 && document >= oldest) read(this.saved.read(start, length), 0, length, document);
  }

  private append(feature: number, document: number, strength: number): void {
    const { lists } = this;
    const entry = this.features.add(feature) * LIST_FIELDS;
    if (lists[entry + NEWEST_CHUNK] === 0) this.addChunkTo(entry, 1);
    let gap = lists[entry + LENGTH] === 0 ? 0 : document - (lists[entry + NEWEST_DOCUMENT] as number);
    for (; gap > LONGEST_GAP; gap -= skipOf(gap)) this.appendUnit(entry, skipOf(gap));
    this.appendUnit(entry, (gap << 8) | strength);
    lists[entry + NEWEST_DOCUMENT] = document;
    (lists[entry + LENGTH] as number)++;
  }

  private appendUnit(entry: number, unit: number): void {
    const address = this.lists[entry + NEWEST_CHUNK] as number;
    const page = this.arena.pageOf(address);
    const at = address & IN_PAGE;
    const capacity = page[at + CAPACITY] as number;
    const free = capacity - (page[at + USED] as number);
    if (free === 0) {
      this.addChunkTo(entry, Math.min(LONGEST_CHUNK, capacity + 6 + (capacity >>> 2)));
      this.appendUnit(entry, unit);
      return;
    }
    page[at + CHUNK_HEADER + free - 1] = unit;
    (page[at + USED] as number)++;
  }

  private addChunkTo(entry: number, capacity: number): void {
    const address = this.arena.allocate(CHUNK_HEADER + capacity);
    const page = this.arena.pageOf(address);
    const at = address & IN_PAGE;
    const previous = this.lists[entry + NEWEST_CHUNK] as number;
    page[at + PREVIOUS] = previous >>> 16;
    page[at + PREVIOUS + 1] = previous & 0xffff;
    page[at + CAPACITY] = capacity;
    this.lists[entry + NEWEST_CHUNK] = address;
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
