import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { SkillFile } from '../folders/types.ts';
import type { Blobs } from '../store/blobs.ts';

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const CONTROL_BYTE = /[^\t\n\r -\xff]/;
const ESCAPED_BYTE = /[\t\n\r"\\]/g;

/** Text on its way from the store to a reply. Both are UTF-8, so an encoder that knows this class need not decode it. */
export class Utf8Text {
  /** One character for each byte, which is the cheapest copy that V8 makes. */
  constructor(readonly latin1: string) {}

  toJSON(): string {
    return Buffer.from(this.latin1, 'latin1').toString();
  }
}

/**
 * The CRC-32 of plain text: UTF-8 with no byte order mark, and no control character but tabs and line ends. JSON
 * spells each byte of such a text with two characters at most. Nothing for other bytes.
 */
export function plainTextChecksum(bytes: Buffer): number | undefined {
  const latin1 = bytes.toString('latin1');
  return isUtf8(bytes) && !latin1.startsWith(BYTE_ORDER_MARK) && !CONTROL_BYTE.test(latin1) ? crc32(bytes) : undefined;
}

/**
 * A stored file's whole text, if it is plain and sure to fit in `room` characters of JSON. Hashing, decoding and
 * measuring it would take a sixth of a read's time. A damaged copy gives nothing, and is left for `Blobs` to report.
 */
export function wholePlainText(blobs: Blobs, { hash, size, plainCrc }: SkillFile, room: number): Utf8Text | undefined {
  const bytes = plainCrc !== undefined && size < room && blobs.borrowUnchecked(hash);
  if (!bytes || crc32(bytes) !== plainCrc) return undefined;
  const latin1 = bytes.toString('latin1');
  const mostEscapes = 2 * size + 2 <= room ? size : (latin1.match(ESCAPED_BYTE)?.length ?? 0);
  return size + mostEscapes + 2 <= room ? new Utf8Text(latin1) : undefined;
}
