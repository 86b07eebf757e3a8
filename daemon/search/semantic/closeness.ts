import type { Closeness } from '../fusion.ts';
import type { View } from '../text-index.ts';
import type { Sketch, Sketches } from './sketches.ts';
import { MOST_UNSKETCHED, type VectorTable } from './vector-table.ts';
import { cosine, type Vector } from './vectors.ts';

/** Of the way from unrelated to identical. */
const LEAST_SIMILARITY = 0.3;

// Ranking is synchronous, so every search can use the same scratch space.
let scratch = new Float64Array(0);

/** One query against the documents of one view. Valid until the index or the table changes. */
export class QueryCloseness implements Closeness {
  private readonly least: number;
  private readonly stretch: number;
  private readonly sketched?: { sketches: Sketches; sketch: Sketch; rows: Uint32Array };
  private estimated?: Float64Array;

  /** `floor` is the query's cosine with unrelated texts. */
  constructor(
    private readonly query: Vector,
    private readonly floor: number,
    private readonly table: VectorTable,
    private readonly view: View,
  ) {
    this.least = floor + LEAST_SIMILARITY * Math.max(0.01, 1 - floor);
    this.stretch = 1 / Math.max(0.01, 1 - floor);
    const { sketches } = table;
    const sketch = view.size > MOST_UNSKETCHED ? sketches?.sketch(query) : undefined;
    this.sketched = sketches && sketch && { sketches, sketch, rows: sketches.rowsOf(view) };
  }

  of(document: number): number {
    const { sketched, table, view } = this;
    const vector =
      sketched?.sketches.vectors[sketched.rows[document] ?? 0] ?? table.get(view.index.documents[document]?.gist ?? 0);
    return vector ? this.scaled(cosine(this.query, vector)) : 0;
  }

  ceilings(): Float64Array {
    this.estimated ??= this.estimate();
    return this.estimated;
  }

  private estimate(): Float64Array {
    const { length } = this.view.mask;
    if (scratch.length < length) scratch = new Float64Array(2 * length);
    const ceilings = scratch.subarray(0, length);
    if (!this.sketched) return ceilings.fill(this.query.length > 0 ? 1 : 0);
    const { sketches, sketch, rows } = this.sketched;
    sketches.ceilings(rows, sketch, ceilings);
    for (let document = 0; document < length; document++)
      ceilings[document] = this.scaled(ceilings[document] as number);
    return ceilings;
  }

  /** It has no branch, which the processor would guess wrong for thousands of documents. */
  private scaled(cosine: number): number {
    return (cosine - this.floor) * this.stretch * +(cosine >= this.least);
  }
}
