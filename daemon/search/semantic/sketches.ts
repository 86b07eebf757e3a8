import { grown } from '../grown.ts';
import type { TextIndex, View } from '../text-index.ts';
import { normalise } from './embedder.ts';
import { Rotation } from './rotation.ts';
import type { Vector } from './vectors.ts';

const BITS = 256;
/** `ceilings` is written out for eight. */
const WORDS = BITS / 32;
/** In standard deviations. More makes a ceiling fail less often, and leaves more vectors to compare in full. */
const MARGIN = 2;

/**
 * For each number of differing bits, the highest cosine that is plausible. A bit differs with a probability of the
 * angle over π, and this takes the low end of Wilson's interval for that probability.
 */
const HIGHEST_COSINE = Float64Array.from({ length: BITS + 1 }, (_, differing) => {
  const spread = MARGIN * Math.sqrt((differing * (BITS - differing)) / BITS + MARGIN ** 2 / 4);
  return Math.cos((Math.PI * (differing + MARGIN ** 2 / 2 - spread)) / (BITS + MARGIN ** 2));
});

/** A direction, as its part along the centre and the side of 256 planes on which the rest lies. */
export interface Sketch {
  along: number;
  /** The length of the rest. */
  across: number;
  bits: Int32Array;
}

/** Each group of four bits becomes the number of its ones. */
function onesByNibble(word: number): number {
  const pairs = (word - ((word >>> 1) & 0x55555555)) | 0;
  return ((pairs & 0x33333333) + ((pairs >>> 2) & 0x33333333)) | 0;
}

/** Each byte becomes the sum of its two halves. */
function sumNibbles(word: number): number {
  return (word & 0x0f0f0f0f) + ((word >>> 4) & 0x0f0f0f0f);
}

/** 40 bytes for each vector, from which its cosine with another can be bounded without reading either. */
export class Sketches {
  /** By the hash of the text, from 1. */
  private readonly rows = new Map<number, number>();
  /** By row. Finding a vector by its hash would take half as long as comparing it. */
  readonly vectors: (Vector | undefined)[] = [undefined];
  private bits = new Int32Array(2 * WORDS);
  /** For row `r`, `along` at `2r` and `across` at `2r + 1`. */
  private parts = new Float32Array(4);
  private readonly rowsByIndex = new WeakMap<TextIndex, Uint32Array>();
  private readonly centre: Float32Array;
  private readonly rotation: Rotation;

  /** In many models all vectors lean one way, which would waste most bits. A poor sample costs only speed. */
  constructor(sample: Vector[]) {
    const sum = new Float32Array(Math.max(...sample.map(({ values }) => values.length)));
    for (const { values, length } of sample) {
      for (let i = 0; i < values.length; i++) (sum[i] as number) += (values[i] as number) / (length || 1);
    }
    this.centre = normalise(sum);
    this.rotation = new Rotation(Math.max(BITS, sum.length));
  }

  /** 0 for a text without a sketch. A row never changes. */
  rowOf(gist: number): number {
    return this.rows.get(gist) ?? 0;
  }

  /** The row of each document of the view. Within one index, a number never gets another text. */
  rowsOf({ index, mask }: View): Uint32Array {
    let rows = this.rowsByIndex.get(index) ?? new Uint32Array(0);
    if (rows.length < mask.length) rows = grown(rows, 2 * mask.length);
    this.rowsByIndex.set(index, rows);
    for (let document = 0; document < mask.length; document++) {
      if (rows[document] === 0 && mask[document] === 1)
        rows[document] = this.rowOf(index.documents[document]?.gist ?? 0);
    }
    return rows;
  }

  add(gist: number, vector: Vector): void {
    const sketch = this.rows.has(gist) ? undefined : this.sketch(vector);
    if (!sketch) return;
    const row = this.rows.size + 1;
    if (2 * row === this.parts.length) {
      this.bits = grown(this.bits, 2 * this.bits.length);
      this.parts = grown(this.parts, 2 * this.parts.length);
    }
    this.bits.set(sketch.bits, row * WORDS);
    this.parts.set([sketch.along, sketch.across], 2 * row);
    this.rows.set(gist, row);
    this.vectors.push(vector);
  }

  /** Nothing for a vector that has no direction, or comes from another model. */
  sketch({ values, length }: Vector): Sketch | undefined {
    const { centre, rotation } = this;
    if (values.length !== centre.length || length === 0) return undefined;
    let along = 0;
    for (let i = 0; i < centre.length; i++) along += (centre[i] as number) * (values[i] as number);
    const rest = rotation.values.fill(0);
    for (let i = 0; i < centre.length; i++) rest[i] = (values[i] as number) - along * (centre[i] as number);
    rotation.turn();
    const bits = new Int32Array(WORDS);
    for (let i = 0; i < BITS; i++) (bits[i >> 5] as number) |= Number((rest[i] as number) > 0) << (i & 31);
    return { along: along / length, across: Math.sqrt(Math.max(0, 1 - (along / length) ** 2)), bits };
  }

  /** For each of the `rows`, what its cosine with the sketched vector is very unlikely to exceed: infinity for row 0. */
  ceilings(rows: Uint32Array, { along, across, bits: other }: Sketch, out: Float64Array): void {
    const { bits, parts } = this;
    // A bundle makes each outer name a variable to load and check.
    const [highest, ones] = [HIGHEST_COSINE, onesByNibble];
    const [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0] = other;
    for (let document = 0; document < out.length; document++) {
      const row = (rows[document] as number) | 0;
      const at = row << 3;
      // A nibble holds the count of three words.
      let nibbles = (ones(a ^ (bits[at] as number)) + ones(b ^ (bits[at | 1] as number))) | 0;
      let bytes = sumNibbles(nibbles + ones(c ^ (bits[at | 2] as number)));
      nibbles = (ones(d ^ (bits[at | 3] as number)) + ones(e ^ (bits[at | 4] as number))) | 0;
      bytes += sumNibbles(nibbles + ones(f ^ (bits[at | 5] as number)));
      bytes += sumNibbles(ones(g ^ (bits[at | 6] as number)) + ones(h ^ (bits[at | 7] as number)));
      const halves = (bytes & 0x00ff00ff) + ((bytes >>> 8) & 0x00ff00ff);
      const rest = (parts[(row << 1) | 1] as number) * (highest[(halves & 0xffff) + (halves >>> 16)] as number);
      out[document] = row === 0 ? Number.POSITIVE_INFINITY : along * (parts[row << 1] as number) + across * rest;
    }
  }
}
