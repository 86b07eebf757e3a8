import { isUtf8 } from 'node:buffer';
import { crc32 } from 'node:zlib';
import { LIMITS } from '../../protocol/limits.ts';
import type { SkillFile } from '../folders/types.ts';
import type { SkillContent } from './content.ts';

const BYTE_ORDER_MARK = '\xef\xbb\xbf';
const CONTROL_BYTE = /[^\t\n\r -\xff]/;
const ESCAPED_BYTE = /[\t\n\r"\\]/g;

/** Text on its way from a file to a reply. Both are UTF-8, so an encoder that knows this class need not decode it. */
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
 * The bytes of a plain file that fits a page, checked by its CRC, and good until the next read. Copying and hashing
 * them would take a sixth of a read's time. Bytes that are not what the file was known to hold give nothing.
 */
export function borrowPlain({ borrow }: SkillContent, file: SkillFile): Buffer | undefined {
  const bytes = file.plainCrc !== undefined && file.size < LIMITS.resultChars ? borrow?.(file) : undefined;
  return bytes && crc32(bytes) === file.plainCrc ? bytes : undefined;
}

/** A file's whole text, if it is plain and sure to fit in `room` characters of JSON. */
export function wholePlainText(content: SkillContent, file: SkillFile, room: number): Utf8Text | undefined {
  const { size } = file;
  const bytes = size < room && borrowPlain(content, file);
  if (!bytes) return undefined;
  const latin1 = bytes.toString('latin1');
  const mostEscapes = 2 * size + 2 <= room ? size : (latin1.match(ESCAPED_BYTE)?.length ?? 0);
  return size + mostEscapes + 2 <= room ? new Utf8Text(latin1) : undefined;
}
