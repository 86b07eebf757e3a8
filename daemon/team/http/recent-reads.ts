import { LRUCache } from 'lru-cache';
import type { Store } from '../../store/store.ts';
import { jsonBody } from './replies.ts';

const MAX_BYTES = 64 * 1024 * 1024;
const ENTRY_OVERHEAD_BYTES = 300;
const MAX_COUNTS = 1000;

export interface Read {
  answer: object;
  etag?: string;
}

/** Answers that follow from the store alone, kept as they were sent until the next write of any kind. */
export class RecentReads {
  private readonly replies = new LRUCache<string, { text: string; etag?: string }>({
    maxSize: MAX_BYTES,
    sizeCalculation: ({ text }, key) => 2 * text.length + key.length + ENTRY_OVERHEAD_BYTES,
  });
  private readonly counts = new LRUCache<string, Promise<number>>({ max: MAX_COUNTS });
  private generation = -1;

  constructor(private readonly store: Store) {}

  /** `key` must name the token and its workspace as well as the request. */
  async reply(key: string, read: () => Promise<Read>): Promise<Response> {
    const generation = this.dropStale();
    let reply = this.replies.get(key);
    if (!reply) {
      const { answer, etag } = await read();
      reply = { text: JSON.stringify(answer), etag };
      if (this.store.generation === generation) this.replies.set(key, reply);
    }
    return jsonBody(reply.text, 200, reply.etag ? { etag: reply.etag } : undefined);
  }

  /** Callers who ask while the count is under way share it. */
  count(key: string, count: () => Promise<number>): Promise<number> {
    this.dropStale();
    const known = this.counts.get(key);
    if (known) return known;
    const counting = count();
    this.counts.set(key, counting);
    counting.catch(() => this.counts.delete(key));
    return counting;
  }

  private dropStale(): number {
    if (this.generation !== this.store.generation) {
      this.replies.clear();
      this.counts.clear();
      this.generation = this.store.generation;
    }
    return this.generation;
  }
}
