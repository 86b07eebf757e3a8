import type { Totals } from './totals.ts';

/** How close a model finds each document of one view to the query, by number. */
export interface Closeness {
  /** From 0 to 1, and 0 for a document that is not close. */
  of(document: number): number;
  /** For each document of the view, what `of` is very unlikely to exceed. It costs far less. */
  ceilings(): ArrayLike<number>;
}

/** Against the best lexical score. Measured only with a very small model, where more did harm. */
export const SIMILARITY_WEIGHT = 0.3;

const STATE = { unasked: 0, far: 1, close: 2 };

/**
 * Adds closeness to the totals, but only for documents that it could lift among the best. The further down a search has
 * to look, as when the best are switched off, the more documents are compared.
 */
export class Fusion {
  private readonly states: Uint8Array;
  private readonly weight: number;
  /** The best by words alone. Only these, and those that are `close`, can be among as many of the best. */
  private leaders: number[];
  private readonly close: number[] = [];

  /** `count` is how many of the best will be asked for first. `norm` stands in for the best lexical score when no document has one. */
  constructor(
    private readonly closeness: Closeness,
    private readonly totals: Totals,
    private readonly mask: Uint8Array,
    private count: number,
    norm: number,
  ) {
    this.leaders = totals.best(count);
    const [first] = this.leaders;
    this.weight = SIMILARITY_WEIGHT * (first === undefined ? norm : totals.scoreOf(first));
    this.states = new Uint8Array(mask.length);
  }

  /** Makes the document's total final. */
  settle(document: number): void {
    if (this.states[document] !== STATE.unasked) return;
    const closeness = this.closeness.of(document);
    this.states[document] = closeness > 0 ? STATE.close : STATE.far;
    if (closeness <= 0) return;
    this.totals.admit(document, this.weight * closeness);
    this.close.push(document);
  }

  isClose(document: number): boolean {
    this.settle(document);
    return this.states[document] === STATE.close;
  }

  /** Like the totals' own, with closeness added. */
  best(count: number): number[] {
    const { totals, mask, states, weight } = this;
    if (count > this.count) [this.leaders, this.count] = [totals.best(count), count];
    for (const document of this.leaders) this.settle(document);
    // Totals only rise, so a document that cannot reach the last of these is not among the best.
    const scores = this.leaders.map((document) => totals.scoreOf(document));
    let bar = lowestOfBest(scores, count);
    const ceilings = this.closeness.ceilings();
    for (let document = 0; document < mask.length; document++) {
      const most = ceilings[document] as number;
      if (totals.scoreOf(document) + weight * most < bar || most === 0) continue;
      if (mask[document] === 0 || states[document] !== STATE.unasked || !this.isClose(document)) continue;
      const score = totals.scoreOf(document);
      if (score > bar && scores.push(score) >= 1.5 * count) bar = lowestOfBest(scores, count);
    }
    return [...new Set([...this.leaders, ...this.close.filter((document) => totals.scoreOf(document) >= bar)])]
      .sort((one, other) => totals.scoreOf(other) - totals.scoreOf(one) || one - other)
      .slice(0, count);
  }
}

/** Keeps the `count` best scores. 0 if there are fewer. */
function lowestOfBest(scores: number[], count: number): number {
  scores.sort((one, other) => other - one).splice(count);
  return scores[count - 1] ?? 0;
}
