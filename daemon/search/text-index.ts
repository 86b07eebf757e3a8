import type { Steps } from '../folders/pace.ts';
import { analyse, type SearchText } from './features.ts';
import { Postings } from './postings.ts';
import { SavedUnits } from './units.ts';

export interface DocumentLabel {
  key: string;
  /** Changes whenever the text does. */
  fingerprint: number;
  /** The hash of the text that a model embeds for it. */
  gist: number;
  /** Documents with one audience may be read by the same callers. */
  audience: string;
}

export interface IndexedDocument extends DocumentLabel {
  /** The codes of its first words, or their address among the saved units. */
  sequence: Uint16Array | number;
  length: number;
  headLength: number;
}

const FEATURES_PER_STEP = 4000;
const CACHED_VIEWS = 32;

/**
 * The index as it would be if it held only what one caller may read. Every statistic that ranking uses comes from
 * here, so neither a score nor a spelling correction can betray a word in somebody else's skill.
 */
export class View {
  /** 1 for each document of the view. */
  readonly mask: Uint8Array;
  readonly size: number = 0;
  private readonly counts = new Map<number, number>();

  constructor(
    readonly index: TextIndex,
    audiences: ReadonlySet<string>,
  ) {
    const { documents } = index;
    this.mask = new Uint8Array(documents.length);
    // Neighbours mostly share their audience, and every write calls for a new view.
    let audience: string | undefined;
    let isIncluded = false;
    for (let number = 0; number < documents.length; number++) {
      const document = documents[number];
      if (!document) continue;
      if (document.audience !== audience) {
        audience = document.audience;
        isIncluded = audiences.has(audience);
      }
      if (!isIncluded) continue;
      this.mask[number] = 1;
      this.size++;
    }
  }

  /** How many documents of the view have the feature. */
  countOf(feature: number): number {
    return this.count(this.index.postings.find(feature));
  }

  documentsOf(feature: number): number[] {
    return this.index.postings.documentsOf(feature).filter((document) => this.mask[document] === 1);
  }

  /** How many documents of a postings list are in the view. */
  count(list: number): number {
    const length = this.index.postings.lengthOf(list);
    if (length === 0 || this.size === this.mask.length) return length;
    const count = this.counts.get(list) ?? this.index.postings.count(list, this.mask);
    this.counts.set(list, count);
    return count;
  }
}

/** An inverted index to which documents are added one at a time. One change runs at a time; searches may interleave. */
export class TextIndex {
  private readonly numbers = new Map<string, number>();
  private readonly views = new Map<string, View>();
  /** One string for each audience, so that documents share it and it compares at once. */
  private readonly audiences = new Map<string, string>();

  constructor(
    readonly postings = new Postings(),
    /** By number. A removed document leaves a gap, and its postings, which a saved copy is rid of. */
    readonly documents: (IndexedDocument | undefined)[] = [],
    readonly units = new SavedUnits(),
  ) {
    for (const [number, document] of documents.entries()) if (document) this.place(number, document);
  }

  get size(): number {
    return this.numbers.size;
  }

  keys(): Iterable<string> {
    return this.numbers.keys();
  }

  numberOf(key: string): number | undefined {
    return this.numbers.get(key);
  }

  /** Whether the document is indexed just as labelled. */
  holds(label: Omit<DocumentLabel, 'gist'>): boolean {
    const held = this.documents[this.numbers.get(label.key) ?? -1];
    return held?.fingerprint === label.fingerprint && held.audience === label.audience;
  }

  /** An array that begins with the document's sequence, valid until the index is next read. */
  sequenceOf({ sequence, length }: IndexedDocument): Uint16Array {
    return typeof sequence === 'number' ? this.units.read(sequence, length) : sequence;
  }

  /** Adds a document, or replaces the one with its key. Searches see the old one until the last step. */
  *put({ key, fingerprint, gist, audience }: DocumentLabel, text: SearchText): Steps {
    const { features, codes, headLength } = yield* analyse(text);
    const { keys, values } = features;
    yield* this.postings.reserve(keys.length);
    const number = this.documents.push(undefined) - 1;
    for (let start = 0; start < keys.length; start += FEATURES_PER_STEP) {
      if (start > 0) {
        this.views.clear();
        yield;
      }
      const end = start + FEATURES_PER_STEP;
      this.postings.add(number, keys.subarray(start, end), values.subarray(start, end));
    }
    this.remove(key);
    const sequence = this.postings.arena.copy(codes);
    this.place(number, { key, fingerprint, gist, audience, sequence, length: sequence.length, headLength });
  }

  remove(key: string): void {
    const number = this.numbers.get(key);
    if (number !== undefined) this.documents[number] = undefined;
    this.numbers.delete(key);
    this.views.clear();
  }

  /** For an index not yet in use: makes the changes that took the documents of `other` from `before` to `after`. */
  *follow(other: TextIndex, before: TextIndex['documents'], after: TextIndex['documents']): Steps {
    for (let number = 0; number < before.length; number++) {
      const document = before[number];
      if (document && !after[number]) this.remove(document.key);
    }
    const shift = this.documents.length - before.length;
    for (const document of after.slice(before.length)) {
      const number = this.documents.push(undefined) - 1;
      if (document) this.place(number, { ...document, sequence: this.postings.arena.copy(other.sequenceOf(document)) });
      yield;
    }
    yield* this.postings.addFrom(other.postings, before.length, after.length, shift);
  }

  /** Valid until the next change. */
  view(audiences: readonly string[]): View {
    const key = audiences.join('\0');
    let view = this.views.get(key);
    if (!view) {
      if (this.views.size >= CACHED_VIEWS) this.views.clear();
      view = new View(this, new Set(audiences));
      this.views.set(key, view);
    }
    return view;
  }

  /** Lets go of its memory and its file. It cannot be searched afterwards. */
  close(): Promise<void> {
    this.postings.arena.free();
    return this.units.close();
  }

  private place(number: number, document: IndexedDocument): void {
    if (!this.audiences.has(document.audience)) this.audiences.set(document.audience, document.audience);
    document.audience = this.audiences.get(document.audience) as string;
    this.documents[number] = document;
    this.numbers.set(document.key, number);
  }
}
