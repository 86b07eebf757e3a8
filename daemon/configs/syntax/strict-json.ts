import type { Node } from 'jsonc-parser';
import type { Json } from '../../../protocol/server-entry.ts';
import { pace } from '../../folders/pace.ts';

/** A value of this many characters is parsed in about a millisecond. */
const PIECE = 64 * 1024;
/** Each level looks at the start of a large value once more, so a hostile nesting must not be followed down. */
const DEEPEST_SPLIT = 8;
const SPACE = /[ \t\r\n]*/y;
const [QUOTE, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('",[]{}');

interface Parsed {
  node: Node;
  value: Json;
}

/** The next member of an object or list, or with `end` that there is none. */
type Member = { key?: Node; start: number; end?: undefined } | { end: number };

/**
 * Parses a `.claude.json` of megabytes piece by piece, letting other callers be served between. Undefined if the text
 * is not strict JSON. `parsePiece` must throw a `SyntaxError` for what is not.
 */
export async function parseStrict(text: string, parsePiece: (piece: string) => Json): Promise<Parsed | undefined> {
  async function read(start: number, depth: number): Promise<Parsed> {
    const maySplit = depth < DEEPEST_SPLIT && '{['.includes(text.charAt(start));
    const end = valueEnd(text, start, maySplit ? start + PIECE : Number.POSITIVE_INFINITY);
    if (end !== undefined) return { node: lazyNode(text, start, end), value: parsePiece(text.slice(start, end)) };

    const children: Node[] = [];
    const pairs: [string, Json][] = [];
    let member = nextMember(text, start, start + 1);
    while (member.end === undefined) {
      const { node, value } = await read(member.start, depth + 1);
      children.push(childOf(member.key, node));
      pairs.push([member.key?.value, value]);
      member = nextMember(text, start, node.offset + node.length);
      await pace();
    }
    const isList = text[start] === '[';
    return {
      node: { type: isList ? 'array' : 'object', offset: start, length: member.end - start, children },
      value: isList ? pairs.map(([, value]) => value) : Object.fromEntries(pairs),
    };
  }

  try {
    const root = await read(skipSpace(text, 0), 0);
    return skipSpace(text, root.node.offset + root.node.length) === text.length ? root : undefined;
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Its children are located only when asked for, so an edit builds no tree of what it does not touch. */
function lazyNode(text: string, offset: number, end: number): Node {
  const length = end - offset;
  if (text[offset] !== '{' && text[offset] !== '[') return { type: 'string', offset, length };
  let children: Node[] | undefined;
  return {
    type: text[offset] === '{' ? 'object' : 'array',
    offset,
    length,
    get children(): Node[] {
      children ??= locateChildren(text, offset);
      return children;
    },
  };
}

function locateChildren(text: string, open: number): Node[] {
  const children: Node[] = [];
  for (let member = nextMember(text, open, open + 1); member.end === undefined; ) {
    const end = valueEnd(text, member.start, Number.POSITIVE_INFINITY) ?? text.length;
    children.push(childOf(member.key, lazyNode(text, member.start, end)));
    member = nextMember(text, open, end);
  }
  return children;
}

function childOf(key: Node | undefined, value: Node): Node {
  return key ? { type: 'property', offset: key.offset, length: key.length, children: [key, value] } : value;
}

/** `after` is the end of the bracket at `open`, or of the last member. */
function nextMember(text: string, open: number, after: number): Member {
  const pass = (at: number, sign: string): number => {
    if (text[at] !== sign) throw new SyntaxError(`${sign} expected`);
    return skipSpace(text, at + 1);
  };
  const isList = text[open] === '[';
  const next = skipSpace(text, after);
  if (text[next] === (isList ? ']' : '}')) return { end: next + 1 };
  const start = after === open + 1 ? next : pass(next, ',');
  if (isList) return { start };
  pass(start, '"');
  const end = closingQuote(text, start) + 1;
  const key: Node = { type: 'string', offset: start, length: end - start, value: JSON.parse(text.slice(start, end)) };
  return { key, start: pass(skipSpace(text, end), ':') };
}

/** Undefined if the value goes on past `limit`. It only counts brackets, and leaves it to a parser to check them. */
function valueEnd(text: string, start: number, limit: number): number | undefined {
  const last = Math.min(limit, text.length);
  for (let index = start, depth = 0; index < last; index++) {
    const code = text.charCodeAt(index);
    if (code === QUOTE) {
      index = closingQuote(text, index);
      if (depth === 0) return index + 1;
    } else if (code === OPEN_LIST || code === OPEN_OBJECT) depth++;
    else if (code === CLOSE_LIST || code === CLOSE_OBJECT) {
      if (depth <= 1) return index + depth;
      depth--;
    } else if (depth === 0 && (code === COMMA || code <= 0x20)) return index;
  }
  return last === text.length ? last : undefined;
}

function skipSpace(text: string, from: number): number {
  SPACE.lastIndex = from;
  return SPACE.test(text) ? SPACE.lastIndex : from;
}

function closingQuote(text: string, open: number): number {
  for (let quote = text.indexOf('"', open + 1); quote >= 0; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  throw new SyntaxError('" expected');
}
