/** Gives out documents best first, without paying to sort those that are never asked for. */
export class BestFirst {
  private size: number;

  /** Takes over `heap`. The score of document `d` is `totals[2d]`. */
  constructor(
    private readonly heap: Uint32Array,
    private readonly totals: Int32Array,
  ) {
    this.size = heap.length;
    for (let at = (this.size >>> 1) - 1; at >= 0; at--) this.sink(at, heap[at] as number);
  }

  take(): number | undefined {
    if (this.size === 0) return undefined;
    const best = this.heap[0];
    this.sink(0, this.heap[--this.size] as number);
    return best;
  }

  private sink(from: number, document: number): void {
    const { heap, size } = this;
    let at = from;
    for (let child = 2 * at + 1; child < size; child = 2 * at + 1) {
      if (child + 1 < size && this.beats(heap[child + 1] as number, heap[child] as number)) child++;
      if (!this.beats(heap[child] as number, document)) break;
      heap[at] = heap[child] as number;
      at = child;
    }
    heap[at] = document;
  }

  private beats(one: number, other: number): boolean {
    const lead = (this.totals[2 * one] as number) - (this.totals[2 * other] as number);
    return lead > 0 || (lead === 0 && one < other);
  }
}
