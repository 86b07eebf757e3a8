import type { Totals } from './totals.ts';

/** How close a model finds each document of one view to the query, by number. */
export interface Closeness {
  /** From 0 to 1, and 0 for a document that is not close. */
  of(document: number): number;
  /** What `of` is very unlikely to exceed. It costs far less. */
  atMost(document: number): number;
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

  /** `norm` stands in for the best lexical score when no document has one. */
  constructor(
    private readonly closeness: Closeness,
    private readonly totals: Totals,
    private readonly mask: Uint8Array,
    norm: number,
  ) {
    const [first] = totals.best(1);
    this.weight = SIMILARITY_WEIGHT * (first === undefined ? norm : totals.scoreOf(first));
    this.states = new Uint8Array(mask.length);
  }

  /** Makes the document's total final. */
  settle(document: number): void {
    if (this.states[document] !== STATE.unasked) return;
    const closeness = this.closeness.of(document);
    if (closeness > 0) this.totals.admit(document, this.weight * closeness);
    this.states[document] = closeness > 0 ? STATE.close : STATE.far;
  }

  isClose(document: number): boolean {
    this.settle(document);
    return this.states[document] === STATE.close;
  }

  /** Like the totals' own, with closeness added. */
  best(count: number): number[] {
    const { closeness, totals, mask, states, weight } = this;
    const leaders = totals.best(count);
    for (const document of leaders) this.settle(document);
    // Totals only rise, so a document that cannot reach the last of these is not among the best.
    const scores = leaders.map((document) => totals.scoreOf(document));
    let bar = lowestOfBest(scores, count);
    for (let document = 0; document < mask.length; document++) {
      const lacking = bar - totals.scoreOf(document);
      if (lacking > weight || mask[document] === 0 || states[document] !== STATE.unasked) continue;
      const most = closeness.atMost(document);
      if (most === 0 || weight * most < lacking || !this.isClose(document)) continue;
      const score = totals.scoreOf(document);
      if (score > bar && scores.push(score) >= 1.5 * count) bar = lowestOfBest(scores, count);
    }
    return totals.best(count);
  }
}

/** Keeps the `count` best scores. 0 if there are fewer. */
function lowestOfBest(scores: number[], count: number): number {
  scores.sort((one, other) => other - one).splice(count);
  return scores[count - 1] ?? 0;
}
