/** The order of LMDB's keys, which is that of code points. `<` compares UTF-16 units, and differs past U+D7FF. */
export function compareKeys(a: string, b: string): number {
  if (a === b) return 0;
  let at = 0;
  while (a.charCodeAt(at) === b.charCodeAt(at)) at++;
  return (a.codePointAt(at) ?? -1) - (b.codePointAt(at) ?? -1);
}

/** Merges sequences that are each sorted by `keyOf`, and yields the items of each key together. It reads lazily. */
export function* mergeSorted<Item>(sequences: Iterable<Item>[], keyOf: (item: Item) => string): Generator<Item[]> {
  const iterators = sequences.map((sequence) => sequence[Symbol.iterator]());
  let fronts: { iterator: Iterator<Item>; item: Item; key: string }[] = [];
  const advance = (iterator: Iterator<Item>): void => {
    const { done, value: item } = iterator.next();
    if (!done) fronts.push({ iterator, item, key: keyOf(item) });
  };
  try {
    iterators.forEach(advance);
    while (fronts.length > 0) {
      const { key } = fronts.reduce((least, front) => (compareKeys(front.key, least.key) < 0 ? front : least));
      const taken = fronts.filter((front) => front.key === key);
      fronts = fronts.filter((front) => front.key !== key);
      yield taken.map((front) => front.item);
      for (const front of taken) advance(front.iterator);
    }
  } finally {
    // An LMDB cursor holds its read transaction until it is closed.
    for (const iterator of iterators) iterator.return?.();
  }
}
