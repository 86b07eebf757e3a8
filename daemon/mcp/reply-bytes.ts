import { isObject } from '../../protocol/objects.ts';
import { type RequestId, type ToolAnswer, toolText } from '../../protocol/replies.ts';
import { Utf8Text } from '../skills/plain-text.ts';

/** A shorter text gains nothing from being kept out of `JSON.stringify`. */
const LONG_TEXT_CHARS = 256;
/** A control character, escaped twice: `\\u0001`. */
const MOST_BYTES_A_CHAR = 7;
/** Holds any result of the default size. */
const REUSED_BYTES = 384 * 1024;

/** Four spaces, which let the last bytes of a text be read as a whole word. */
const PADDING = 0x20202020;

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
 * so the lowest bit that is set lies in the first of them.
 */
function escapeMarks(word: number): number {
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return borrows & ~word & 0x80808080;
}

class Output {
  length = 0;
  readonly bytes: Buffer;
  private readonly words: DataView;

  constructor(size: number) {
    this.bytes = Buffer.allocUnsafeSlow(size);
    this.words = new DataView(this.bytes.buffer);
  }

  add(text: string): void {
    this.length += this.bytes.write(text, this.length);
  }

  /** The text is encoded into the end of the buffer, which the escaped form never reaches. */
  addEscaped(text: string, spelt: DataView, encoding: 'utf8' | 'latin1' = 'utf8'): void {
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
}

const reused = new Output(REUSED_BYTES);

/**
 * The bytes of `replyLine` for `toolResult(answer)` and the `additions`, good until the next call. A result is JSON
 * inside a JSON string, and making it with `JSON.stringify` twice would take a quarter to a third of a read's time.
 */
export function toolReplyBytes(id: RequestId, answer: ToolAnswer, additions: string): Buffer {
  const opening = `{"id":${JSON.stringify(id)},"jsonrpc":"2.0","result":{"content":[{"type":"text","text":"`;
  const closing = `"}]${answer.ok ? '' : ',"isError":true'}${additions}}}\n`;
  const [before, long, after] = splitAtLongText(answer);
  const isBytes = long instanceof Utf8Text;
  const text = isBytes ? long.latin1 : long;
  const chars = opening.length + before.length + text.length + after.length + closing.length;
  const size = chars * (MOST_BYTES_A_CHAR + 3);
  const output = size <= reused.bytes.length ? reused : new Output(size);
  output.length = 0;
  output.add(opening);
  output.addEscaped(before, IN_ONE_STRING);
  if (after) {
    output.addEscaped(text, IN_TWO_STRINGS, isBytes ? 'latin1' : 'utf8');
    output.addEscaped(after, IN_ONE_STRING);
  }
  output.add(closing);
  return output.bytes.subarray(0, output.length);
}

/** The answer's JSON on either side of the long text that ends it, as a skill's markdown does; or else all of it. */
function splitAtLongText(answer: ToolAnswer): [before: string, text: string | Utf8Text, after: string] {
  let holder = answer.fields as Record<string, unknown>;
  let key = Object.keys(holder).at(-1) ?? '';
  for (let inner = holder[key]; isObject(inner) && !(inner instanceof Utf8Text); inner = holder[key]) {
    holder = inner;
    key = Object.keys(holder).at(-1) ?? '';
  }
  const text = holder[key];
  // UTF-8 cannot spell half of a surrogate pair.
  const isLong =
    text instanceof Utf8Text || (typeof text === 'string' && text.length >= LONG_TEXT_CHARS && text.isWellFormed());
  if (!isLong) return [toolText(answer), '', ''];
  holder[key] = '';
  const json = toolText(answer);
  holder[key] = text;
  const closingQuote = json.lastIndexOf('"');
  return [json.slice(0, closingQuote), text, json.slice(closingQuote)];
}
