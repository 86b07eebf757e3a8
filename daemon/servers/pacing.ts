import { pace } from '../folders/pace.ts';

/** `Array.map` that lets other callers be served on the way. */
export async function mapInTurns<Item, Mapped>(items: Iterable<Item>, map: (item: Item) => Mapped): Promise<Mapped[]> {
  const mapped: Mapped[] = [];
  for (const item of items) {
    mapped.push(map(item));
    await pace();
  }
  return mapped;
}
