export interface Frontmatter {
  /** Blank lines and HTML comments that stand before the opening fence. */
  preamble: string;
  /** The YAML between the fences; undefined when the closing fence is missing. */
  header: string | undefined;
  body: string;
}

/** Fields that are prose, however YAML would type them: `name: 007`, `argument-hint: [title]`. */
export const TEXT_KEYS = new Set(['name', 'description', 'argument-hint']);

const OPENING_FENCE = /-{3,}[ \t]*(?:\r\n?|\n)/y;
const CLOSING_FENCE = /(?<=[\r\n])(?:-{3,}|\.\.\.)[ \t]*(?:\r\n?|\n|$)/g;
const WHITE_SPACE = /\s*/y;

function endOfPreamble(text: string): number {
  for (let position = 0; ; ) {
    WHITE_SPACE.lastIndex = position;
    WHITE_SPACE.test(text);
    position = WHITE_SPACE.lastIndex;
    const commentEnd = text.startsWith('<!--', position) ? text.indexOf('-->', position) : -1;
    if (commentEnd < 0) return position;
    position = commentEnd + '-->'.length;
  }
}

/** Undefined when the text does not open with a fence. */
export function locateFrontmatter(text: string): Frontmatter | undefined {
  const start = endOfPreamble(text);
  OPENING_FENCE.lastIndex = start;
  if (!OPENING_FENCE.test(text)) return undefined;
  const headerStart = OPENING_FENCE.lastIndex;
  CLOSING_FENCE.lastIndex = headerStart;
  const closing = CLOSING_FENCE.exec(text);
  return {
    preamble: text.slice(0, start),
    header: closing ? text.slice(headerStart, closing.index) : undefined,
    body: text.slice(closing ? CLOSING_FENCE.lastIndex : headerStart),
  };
}

export function splitFrontmatter(text: string): { header: string | undefined; body: string } {
  const found = locateFrontmatter(text);
  return found?.header === undefined ? { header: undefined, body: text } : { header: found.header, body: found.body };
}

export function splitLines(text: string): string[] {
  return text.split(/\r\n?|\n/);
}
