import { SkillgestureError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { parseJson } from '../protocol/replies.ts';
import type { Caller } from './caller.ts';

/** Room for the envelope and a cursor. */
const FRAME_CHARS = 1500;
/** At three bytes a character, and escaped once more, a page of this size still fits one message. */
const LARGEST_PAGE_CHARS = 3_000_000;

/** Half a surrogate pair is spelt with six too, but text that was decoded from bytes holds none. */
const SPELT_WITH_SIX = /[^\t\n\r -\uffff]/;
/** A control character, a quote, a backslash or a surrogate. One class is searched for faster than two. */
const NEEDS_ESCAPING = /[^ !#-[\]-\ud7ff\ue000-\uffff]/;

/** At least the length of the value as JSON, and a few characters more at most. It is far cheaper than making the JSON. */
export function jsonLength(value: unknown): number {
  if (typeof value === 'string') return NEEDS_ESCAPING.test(value) ? JSON.stringify(value).length : value.length + 2;
  if (typeof value !== 'object' || value === null) return String(value).length;
  let length = 2;
  if (Array.isArray(value)) for (const item of value) length += jsonLength(item) + 1;
  else {
    for (const key in value) {
      const field = (value as Record<string, unknown>)[key];
      if (field !== undefined) length += jsonLength(key) + jsonLength(field) + 2;
    }
  }
  return length;
}

/** How many characters of JSON the caller's result has left for a list, after the fields in `fixed`. */
export function roomFor(caller: Caller, fixed: object = {}): number {
  if (caller.kind === 'person') return Number.POSITIVE_INFINITY;
  return LIMITS.resultChars - FRAME_CHARS - jsonLength(fixed);
}

/**
 * Takes items while their views fit, and always the first, so that paging advances. `next` is the first left out, and
 * `used` the room that the page takes.
 */
export function takePage<Item, View>(
  items: Iterable<Item>,
  view: (item: Item) => View,
  room: number,
  limit = Number.POSITIVE_INFINITY,
): { page: View[]; next?: Item; used: number } {
  const page: View[] = [];
  let used = 0;
  for (const item of items) {
    if (page.length === limit) return { page, next: item, used };
    const shown = view(item);
    const length = Number.isFinite(room) ? jsonLength(shown) + 1 : 0;
    if (used + length > room && page.length > 0) return { page, next: item, used };
    page.push(shown);
    used += length;
  }
  return { page, used };
}

/** One page of a long text. It never ends inside a surrogate pair or a group of four base64 characters. */
export function pageOfText(
  text: string,
  { offset = 0, maxChars }: { offset?: number; maxChars?: number },
  room: number,
  step: 1 | 4 = 1,
): { content: string; nextOffset?: number } {
  if (offset > text.length) {
    throw new SkillgestureError('INVALID_INPUT', `offset ${offset} is past the end, which is at ${text.length}.`);
  }
  const fits = Math.max((maxChars ?? 0) > LIMITS.resultChars && Number.isFinite(room) ? LARGEST_PAGE_CHARS : room, 500);
  let length = Math.min(text.length - offset, maxChars ?? fits, fits);
  // JSON spells a character with six at most, and with two in ordinary text, so a short text needs no measuring.
  const needsMeasuring =
    length * 6 > fits && (length * 2 > fits || SPELT_WITH_SIX.test(text.slice(offset, offset + length)));
  while (needsMeasuring) {
    const escaped = JSON.stringify(text.slice(offset, offset + length)).length;
    if (escaped <= fits) break;
    length = Math.floor((length * fits) / escaped) - 1;
  }
  if (offset + length === text.length) return { content: text.slice(offset) };
  length = Math.max(step, length - (length % step));
  if ((text.codePointAt(offset + length - 1) ?? 0) > 0xffff) length += length > 1 ? -1 : 1;
  const end = offset + length;
  return { content: text.slice(offset, end), nextOffset: end < text.length ? end : undefined };
}

export function shorten(text: string, maxChars: number): string {
  return text.length <= maxChars ? text : `${text.slice(0, maxChars - 1).replace(/[\ud800-\udbff]$/, '')}…`;
}

/** A cursor names a position, not a count, so writes between two pages neither repeat nor skip an entry. */
export function encodeCursor(...position: string[]): string {
  return Buffer.from(JSON.stringify(position)).toString('base64url');
}

/** The position that `encodeCursor` was given, which has `length` parts. No cursor is no position. */
export function decodeCursor(cursor: string | undefined, length: number): string[] {
  if (!cursor) return [];
  const position = parseJson(Buffer.from(cursor, 'base64url').toString());
  const isKey = (part: unknown): boolean =>
    typeof part === 'string' && Buffer.byteLength(part) <= 400 && !part.includes('\0');
  if (Array.isArray(position) && position.length === length && position.every(isKey)) return position;
  throw new SkillgestureError(
    'INVALID_INPUT',
    'cursor: pass the nextCursor of the previous page, or none to start again.',
  );
}
