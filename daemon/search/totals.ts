import { POINT } from './postings.ts';
import type { Query } from './query.ts';
import type { View } from './text-index.ts';

// Ranking is synchronous, so every search can use the same scratch space.
let scratch = new Int32Array(0);

/** What each document of a view has scored for the words of a query. Valid until the next is made. */
export class Totals {
  /** For document `d`, its score at `2d` and its evidence at `2d + 1`. */
  private readonly totals: Int32Array;
  private readonly mask: Uint8Array;
  /** The evidence that a result needs. */
  private readonly needed: number;

  constructor({ clauses, enough, hasSeveralNeeds }: Query, { mask, index }: View) {
    if (scratch.length < 2 * mask.length) scratch = new Int32Array(4 * mask.length);
    this.totals = scratch.fill(0, 0, 2 * mask.length);
    this.mask = mask;
    for (const { list, weight, evidence } of clauses) index.postings.accumulate(list, weight, evidence, this.totals);
    this.needed = Math.ceil(enough * POINT);
    // Once a skill shows that a query of several needs is about this library, one that serves a single need counts too.
    if (hasSeveralNeeds && this.hasResult()) this.needed = 0;
  }

  scoreOf(document: number): number {
    return (this.totals[2 * document] as number) / POINT;
  }

  /** Adds to a document's score, and makes it a result whatever its words. */
  admit(document: number, score: number): void {
    (this.totals[2 * document] as number) += score * POINT;
    this.totals[2 * document + 1] = POINT;
  }

  private hasResult(): boolean {
    const { totals, mask, needed } = this;
    for (let document = 0; document < mask.length; document++) {
      if ((totals[2 * document + 1] as number) >= needed && mask[document] === 1) return true;
    }
    return false;
  }

  /** The first results, best first and oldest first among equals. */
  best(count: number): number[] {
    const { totals, mask, needed } = this;
    const found: number[] = [];
    const trim = (): void => {
      found.sort((one, other) => (totals[2 * other] as number) - (totals[2 * one] as number)).splice(count);
    };
    // Few documents beat the last of the best so far, so nearly all cost one comparison.
    for (let document = 0, bar = 0; document < mask.length; document++) {
      if ((totals[2 * document] as number) <= bar) continue;
      if (mask[document] === 0 || (totals[2 * document + 1] as number) < needed) continue;
      if (found.push(document) < 2 * count) continue;
      trim();
      bar = totals[2 * (found[count - 1] as number)] as number;
    }
    trim();
    return found;
  }
}
