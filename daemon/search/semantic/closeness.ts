import type { Closeness } from '../fusion.ts';
import type { TextIndex, View } from '../text-index.ts';
import type { Sketch, Sketches } from './sketches.ts';
import { MOST_UNSKETCHED, type VectorTable } from './vector-table.ts';
import { cosine, type Vector } from './vectors.ts';

/** Of the way from unrelated to identical. */
const LEAST_SIMILARITY = 0.3;

/** One query against the documents of one view. Valid until the index or the table changes. */
export class QueryCloseness implements Closeness {
  private readonly documents: TextIndex['documents'];
  private readonly least: number;
  private readonly estimate?: { sketches: Sketches; sketch: Sketch; rows: Uint32Array };

  /** `floor` is the query's cosine with unrelated texts. */
  constructor(
    private readonly query: Vector,
    private readonly floor: number,
    private readonly table: VectorTable,
    { index, size }: View,
  ) {
    this.documents = index.documents;
    this.least = floor + LEAST_SIMILARITY * Math.max(0.01, 1 - floor);
    const { sketches } = table;
    const sketch = size > MOST_UNSKETCHED ? sketches?.sketch(query) : undefined;
    this.estimate = sketches && sketch && { sketches, sketch, rows: sketches.rowsOf(index) };
  }

  of(document: number): number {
    const vector = this.table.get(this.documents[document]?.gist ?? 0);
    return vector ? this.scaled(cosine(this.query, vector)) : 0;
  }

  atMost(document: number): number {
    if (!this.estimate) return this.query.length > 0 ? 1 : 0;
    const { sketches, sketch, rows } = this.estimate;
    rows[document] ||= sketches.rowOf(this.documents[document]?.gist ?? 0);
    const row = rows[document];
    return row === 0 ? 1 : this.scaled(sketches.ceiling(row, sketch));
  }

  private scaled(cosine: number): number {
    return cosine < this.least ? 0 : (cosine - this.floor) / (1 - this.floor);
  }
}
