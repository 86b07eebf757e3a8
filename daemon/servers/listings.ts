import { LRUCache } from 'lru-cache';
import { compareKeys } from '../registry/order.ts';
import type { Ranked, Viewpoint } from '../registry/precedence.ts';

const CACHED_LISTINGS = 16;
/** With more, ranking all again is no slower. */
const MOST_CHANGED_NAMES = 100;

interface Listing<Item> {
  ambient: object;
  ranked: Ranked<Item>[];
  changed: Set<string>;
}

interface Source<Item> {
  viewpoint: Viewpoint;
  /** Another object means that the ambient records may differ. */
  ambient: object;
  /** Both give the best first. */
  named(name: string): Ranked<Item>[];
  unsorted(): Ranked<Item>[];
}

/** All that each recent viewpoint sees, by name. A write costs the next reader one name, not the whole registry. */
export class Listings<Item extends { name: string }> {
  private readonly cache = new LRUCache<string, Listing<Item>>({ max: CACHED_LISTINGS });

  noteChange(name: string): void {
    for (const { changed } of this.cache.values()) if (changed.size <= MOST_CHANGED_NAMES) changed.add(name);
  }

  of(source: Source<Item>): readonly Ranked<Item>[] {
    const { viewpoint, ambient } = source;
    const key = JSON.stringify([viewpoint.user, viewpoint.places.map((place) => [place.checkout, place.workspaces])]);
    const cached = this.cache.get(key);
    const isUsable = cached?.ambient === ambient && cached.changed.size <= MOST_CHANGED_NAMES;
    if (isUsable && cached.changed.size === 0) return cached.ranked;
    const ranked = isUsable
      ? cached.ranked
          .filter(({ record }) => !cached.changed.has(record.name))
          .concat([...cached.changed].flatMap((name) => source.named(name)))
      : source.unsorted();
    ranked.sort((a, b) => compareKeys(a.record.name, b.record.name));
    this.cache.set(key, { ambient, ranked, changed: new Set() });
    return ranked;
  }
}
