export const DEFAULT_GROUP = 'default';

/** The id that a name stands for. It is empty when the name has no letter or digit. */
export function toId(name: string): string {
  // Lower-casing can leave a string that composes further, so it is normalised on both sides.
  return name
    .normalize('NFKC')
    .toLowerCase()
    .normalize('NFKC')
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, '-')
    .replace(/^-|-$/g, '');
}
