import { LRUCache } from 'lru-cache';
import type { Store } from '../../store/store.ts';

/** Counts that follow from the store alone, kept until the next write of any kind. */
export class Counts {
  private readonly known = new LRUCache<string, Promise<number>>({ max: 1000 });
  private generation = -1;

  constructor(private readonly store: Store) {}

  /** `key` must name the token and its workspace too. Callers who ask while the count is under way share it. */
  get(key: string, count: () => Promise<number>): Promise<number> {
    if (this.generation !== this.store.generation) this.known.clear();
    this.generation = this.store.generation;
    const known = this.known.get(key);
    if (known) return known;
    const counting = count();
    this.known.set(key, counting);
    counting.catch(() => this.known.delete(key));
    return counting;
  }
}
