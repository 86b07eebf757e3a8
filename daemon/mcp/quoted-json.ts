import { Utf8Text } from '../skills/plain-text.ts';

/** Up to this length, a loop copies a text faster than a call into Node does. */
const SHORT_TEXT_CHARS = 128;
/** A control character, escaped twice: `\\u0001`. */
const MOST_BYTES_A_CHAR = 7;
/** Four spaces, which let the last bytes of a text be read as a whole word. */
const PADDING = 0x20202020;
const [SPACE, QUOTE, BACKSLASH, TILDE] = [0x20, 0x22, 0x5c, 0x7e];

/** For each byte, eight: its spelling within `depth` strings, one inside the other, and last that spelling's length. */
function spellings(depth: number): DataView {
  const table = Buffer.alloc(8 * 256);
  for (let byte = 0; byte < 128; byte++) {
    let spelling = String.fromCharCode(byte);
    for (let level = 0; level < depth; level++) spelling = JSON.stringify(spelling).slice(1, -1);
    table[8 * byte + 7] = table.write(spelling, 8 * byte);
  }
  return new DataView(table.buffer);
}

const [IN_ONE_STRING, IN_TWO_STRINGS] = [spellings(1), spellings(2)];

/**
 * Zero unless one of four bytes is below 0x20, a quote or a backslash. Each subtraction borrows first at such a byte,
 * so the lowest bit that is set lies in the first of them. Flipping a bit puts the quote right after the controls.
 */
function escapeMarks(word: number): number {
  const borrows = ((word ^ 0x02020202) - 0x21212121) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return borrows & ~word & 0x80808080;
}

/** Writes JSON as it is spelt inside a JSON string, in one pass. `JSON.stringify` twice takes a third of a read's time. */
export class QuotedJson {
  private length = 0;
  private bytes: Buffer;
  private words: DataView;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.words = new DataView(this.bytes.buffer);
  }

  get size(): number {
    return this.bytes.length;
  }

  /** What has been written, which is good until more is. The next text starts afresh. */
  take(): Buffer {
    const written = this.bytes.subarray(0, this.length);
    this.length = 0;
    return written;
  }

  /** Text that needs no quoting. */
  raw(text: string): void {
    this.reserve(3 * text.length);
    this.length += this.bytes.write(text, this.length);
  }

  value(value: unknown): void {
    if (typeof value === 'string') this.string(value);
    else if (typeof value !== 'object' || value === null) this.ascii(spell(value));
    else if (Array.isArray(value)) this.items(value);
    else if (Object.getPrototypeOf(value) === Object.prototype) this.members(value, '{');
    else if (value instanceof Utf8Text) this.longString(value.latin1, 'latin1');
    else this.escaped(JSON.stringify(value), IN_ONE_STRING, 'utf8');
  }

  /** The rest of an object, whose first member follows `separator`. */
  members(object: object, separator: '{' | ','): void {
    for (const key in object) {
      const member = (object as Record<string, unknown>)[key];
      if (member === undefined) continue;
      this.ascii(separator);
      this.string(key);
      this.ascii(':');
      this.value(member);
      separator = ',';
    }
    this.ascii(separator === '{' ? '{}' : '}');
  }

  private items(items: unknown[]): void {
    for (let at = 0; at < items.length; at++) {
      this.ascii(at === 0 ? '[' : ',');
      this.value(items[at]);
    }
    this.ascii(items.length === 0 ? '[]' : ']');
  }

  private string(text: string): void {
    if (text.length <= SHORT_TEXT_CHARS && this.plainString(text)) return;
    // UTF-8 cannot spell half of a surrogate pair.
    if (text.isWellFormed()) this.longString(text, 'utf8');
    else this.escaped(JSON.stringify(text), IN_ONE_STRING, 'utf8');
  }

  /** Writes nothing, and says so, unless the text is printable ASCII that needs no escape. */
  private plainString(text: string): boolean {
    this.reserve(text.length + 4);
    const { bytes } = this;
    let to = this.length;
    bytes[to++] = BACKSLASH;
    bytes[to++] = QUOTE;
    for (let at = 0; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (code < SPACE || code > TILDE || code === QUOTE || code === BACKSLASH) return false;
      bytes[to++] = code;
    }
    bytes[to++] = BACKSLASH;
    bytes[to++] = QUOTE;
    this.length = to;
    return true;
  }

  private longString(text: string, encoding: 'utf8' | 'latin1'): void {
    this.ascii('\\"');
    this.escaped(text, IN_TWO_STRINGS, encoding);
    this.ascii('\\"');
  }

  private ascii(text: string): void {
    this.reserve(text.length);
    for (let at = 0; at < text.length; at++) this.bytes[this.length++] = text.charCodeAt(at);
  }

  /** The text is encoded into the end of the buffer, which the escaped form never reaches. */
  private escaped(text: string, spelt: DataView, encoding: 'utf8' | 'latin1'): void {
    this.reserve((MOST_BYTES_A_CHAR + 3) * text.length + 16);
    const { bytes, words } = this;
    let from = bytes.length - 3 * text.length - 4;
    const end = from + bytes.write(text, from, encoding);
    words.setInt32(end, PADDING);
    let to = this.length;
    while (from < end) {
      const word = words.getInt32(from, true);
      words.setInt32(to, word, true);
      const marks = escapeMarks(word);
      if (marks === 0) {
        from += 4;
        to += 4;
        continue;
      }
      const plainBytes = (31 - Math.clz32(marks & -marks)) >> 3;
      const row = 8 * ((word >>> (8 * plainBytes)) & 0xff);
      from += plainBytes + 1;
      to += plainBytes;
      words.setInt32(to, spelt.getInt32(row, true), true);
      words.setInt32(to + 4, spelt.getInt32(row + 4, true), true);
      to += spelt.getUint8(row + 7);
    }
    this.length = to - (from - end);
  }

  private reserve(count: number): void {
    if (this.length + count <= this.bytes.length) return;
    const larger = Buffer.allocUnsafeSlow(2 * this.length + count);
    this.bytes.copy(larger, 0, 0, this.length);
    this.bytes = larger;
    this.words = new DataView(larger.buffer);
  }
}

function spell(value: unknown): string {
  return typeof value === 'boolean' || Number.isFinite(value) ? String(value) : 'null';
}
