import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import type { SkillFile } from '../folders/types.ts';
import type { Blobs } from '../store/blobs.ts';

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const CONTROL_BYTE = /[^\t\n\r -\xff]/;
const ESCAPED_BYTE = /[\t\n\r"\\]/g;

/** Text on its way from a file to a reply. Both are UTF-8, so an encoder that knows this class need not decode it. */
export class Utf8Text {
  /** One character for each byte, which is the cheapest copy that V8 makes. */
  constructor(readonly latin1: string) {}

  /** Whether it is sure to take no more than `room` characters of JSON, given that it is plain. */
  fits(room: number): boolean {
    const size = this.latin1.length + 2;
    return 2 * size <= room || size + (this.latin1.match(ESCAPED_BYTE)?.length ?? 0) <= room;
  }

  toJSON(): string {
    return Buffer.from(this.latin1, 'latin1').toString();
  }
}

/**
 * The bytes as one character each, if they are plain text: UTF-8 with no byte order mark, and no control character
 * but tabs and line ends. JSON spells each byte of such a text with two characters at most.
 */
export function asPlainText(bytes: Buffer): Utf8Text | undefined {
  const latin1 = bytes.toString('latin1');
  const isPlain = isUtf8(bytes) && !latin1.startsWith(BYTE_ORDER_MARK) && !CONTROL_BYTE.test(latin1);
  return isPlain ? new Utf8Text(latin1) : undefined;
}

/** The CRC-32 of plain text, and nothing for other bytes. */
export function plainTextChecksum(bytes: Buffer): number | undefined {
  return asPlainText(bytes) && crc32(bytes);
}

/**
 * Hashing and decoding a stored file would take a sixth of a read's time. A damaged copy gives nothing, and is left
 * for `Blobs` to report.
 */
export function storedPlainText(blobs: Blobs, { hash, plainCrc }: SkillFile): Utf8Text | undefined {
  const bytes = plainCrc !== undefined && blobs.borrowUnchecked(hash);
  return bytes && crc32(bytes) === plainCrc ? new Utf8Text(bytes.toString('latin1')) : undefined;
}
