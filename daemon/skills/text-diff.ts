import { createTwoFilesPatch } from 'diff';

export interface TextPair {
  path: string;
  before: Uint8Array;
  after: Uint8Array;
  /** Name the two sides. */
  labels: [string, string];
  /** The length past which a diff is of no use to the caller. */
  maxChars: number;
}

/** A unified diff. Nothing if it takes longer than `timeout` ms, as comparing is quadratic at worst, or is too long. */
export function diffPair({ path, before, after, labels, maxChars }: TextPair, timeout: number): string | undefined {
  const text = ({ buffer, byteOffset, length }: Uint8Array): string =>
    Buffer.from(buffer, byteOffset, length).toString();
  const patch = createTwoFilesPatch(path, path, text(before), text(after), ...labels, { context: 3, timeout });
  return patch && patch.length <= maxChars ? patch.slice(patch.indexOf('--- ')) : undefined;
}
