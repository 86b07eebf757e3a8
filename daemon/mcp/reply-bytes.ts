import { isObject } from '../../protocol/objects.ts';
import { type RequestId, type ToolAnswer, toolText } from '../../protocol/replies.ts';

/** A shorter text gains nothing from being kept out of `JSON.stringify`. */
const LONG_TEXT_CHARS = 256;
/** A control character, escaped twice: `\\u0001`. */
const MOST_BYTES_A_CHAR = 7;
/** Holds any result of the default size. */
const REUSED_BYTES = 384 * 1024;

type Spellings = (Buffer | undefined)[];

/** For each byte that JSON escapes, its spelling within `depth` strings, one inside the other. */
function spellings(depth: number): Spellings {
  return Array.from({ length: 256 }, (_, byte) => {
    let spelling = String.fromCharCode(byte);
    for (let level = 0; level < depth; level++) spelling = JSON.stringify(spelling).slice(1, -1);
    return spelling.length > 1 ? Buffer.from(spelling) : undefined;
  });
}

const [IN_ONE_STRING, IN_TWO_STRINGS] = [spellings(1), spellings(2)];

/** Whether any of four bytes is below 0x20, a quote or a backslash. Each subtraction borrows only for such a byte. */
function needsEscaping(word: number): boolean {
  const borrows = (word - 0x20202020) | ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
  return (borrows & ~word & 0x80808080) !== 0;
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

  /** The text is encoded into the buffer's last `3 * text.length` bytes, which the escaped form never reaches. */
  addEscaped(text: string, spelt: Spellings): void {
    const { bytes, words } = this;
    let from = bytes.length - 3 * text.length;
    const end = from + bytes.write(text, from);
    let to = this.length;
    while (from < end) {
      for (; from + 4 <= end; from += 4, to += 4) {
        const word = words.getInt32(from, true);
        if (needsEscaping(word)) break;
        words.setInt32(to, word, true);
      }
      for (const stop = Math.min(end, from + 4); from < stop; from++) {
        const byte = bytes[from] as number;
        const spelling = spelt[byte];
        if (!spelling) bytes[to++] = byte;
        else for (let at = 0; at < spelling.length; at++) bytes[to++] = spelling[at] as number;
      }
    }
    this.length = to;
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
  const [before, text, after] = splitAtLongText(answer);
  const chars = opening.length + before.length + text.length + after.length + closing.length;
  const size = chars * (MOST_BYTES_A_CHAR + 3);
  const output = size <= reused.bytes.length ? reused : new Output(size);
  output.length = 0;
  output.add(opening);
  output.addEscaped(before, IN_ONE_STRING);
  if (text) {
    output.addEscaped(text, IN_TWO_STRINGS);
    output.addEscaped(after, IN_ONE_STRING);
  }
  output.add(closing);
  return output.bytes.subarray(0, output.length);
}

/** The answer's JSON on either side of the long text that ends it, as a skill's markdown does; or else all of it. */
function splitAtLongText(answer: ToolAnswer): [before: string, text: string, after: string] {
  let holder = answer.fields as Record<string, unknown>;
  let key = Object.keys(holder).at(-1) ?? '';
  for (let inner = holder[key]; isObject(inner); inner = holder[key]) {
    holder = inner;
    key = Object.keys(holder).at(-1) ?? '';
  }
  const text = holder[key];
  // UTF-8 cannot spell half of a surrogate pair.
  if (typeof text !== 'string' || text.length < LONG_TEXT_CHARS || !text.isWellFormed()) {
    return [toolText(answer), '', ''];
  }
  holder[key] = '';
  const json = toolText(answer);
  holder[key] = text;
  const closingQuote = json.lastIndexOf('"');
  return [json.slice(0, closingQuote), text, json.slice(closingQuote)];
}
