import type { Node } from 'jsonc-parser';

const SPACE = 0x20;

/**
 * A node of text that is known to be strict JSON, whose children are located only when asked for. An edit of a
 * `.claude.json` of megabytes then looks at the few objects on its way and builds no tree of the rest.
 */
export function lazyNode(text: string, start: number, end: number): Node {
  const slice = text.slice(start, end);
  const offset = end - slice.trimStart().length;
  const length = slice.trim().length;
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
  let start = open + 1;
  let key: Node | undefined;
  for (let index = start, depth = 1; depth > 0; index++) {
    if (text.charCodeAt(index) <= SPACE) continue;
    const character = text[index];
    if (character === '"') index = closingQuote(text, index);
    else if (character === '{' || character === '[') depth++;
    else if (character === '}' || character === ']') depth--;

    if (depth === 1 && character === ':') {
      key = { ...lazyNode(text, start, index), value: JSON.parse(text.slice(start, index)) };
      start = index + 1;
    } else if (depth === 0 || (depth === 1 && character === ',')) {
      const value = lazyNode(text, start, index);
      if (value.length > 0) children.push(key ? { ...key, type: 'property', children: [key, value] } : value);
      start = index + 1;
    }
  }
  return children;
}

function closingQuote(text: string, open: number): number {
  for (let quote = text.indexOf('"', open + 1); ; quote = text.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (text[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
}
