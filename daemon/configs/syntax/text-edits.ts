import type { JsonObject } from '../../../protocol/server-entry.ts';

/** A parsed config file that can be given a new value while the text of all that is unchanged stays. */
export interface Document {
  value: JsonObject;
  /** The text that means `wanted`. */
  rewrite(wanted: JsonObject): string;
  lineOf(path: readonly string[]): number | undefined;
}

/** Says where, and what kind of mistake. It never quotes the text, which may hold a key. */
export class SyntaxProblem extends Error {
  constructor(
    readonly line: number,
    cause: string,
  ) {
    super(cause);
  }
}

export interface Span {
  start: number;
  end: number;
}

export function lineAt(text: string, offset: number): number {
  return text.slice(0, offset).split(/\r\n|\r|\n/).length;
}

const isBreak = (character: string | undefined): boolean => character === '\n' || character === '\r';
const isBlank = (character: string | undefined): boolean => character === ' ' || character === '\t';

/** Collects changes against the offsets of the original text, and applies them in one pass. */
export class TextEdits {
  readonly newline: string;
  private readonly edits: (Span & { text: string })[] = [];

  constructor(readonly text: string) {
    this.newline = /\r\n|\r|\n/.exec(text)?.[0] ?? '\n';
  }

  replace({ start, end }: Span, text: string): void {
    this.edits.push({ start, end, text });
  }

  insert(offset: number, text: string): void {
    this.replace({ start: offset, end: offset }, text);
  }

  /** The indentation before `offset`, if nothing else precedes it on its line. */
  indentBefore(offset: number): string | undefined {
    const start = this.skipBlanksBack(offset);
    return start === 0 || isBreak(this.text[start - 1]) ? this.text.slice(start, offset) : undefined;
  }

  skipBlanksBack(offset: number): number {
    let start = offset;
    while (isBlank(this.text[start - 1])) start--;
    return start;
  }

  /** Back over the indentation and the one line break before `offset`. */
  previousLineEnd(offset: number): number {
    const start = this.skipBlanksBack(offset);
    if (!isBreak(this.text[start - 1])) return start;
    return start - (this.text.startsWith('\r\n', start - 2) && start > 1 ? 2 : 1);
  }

  /** Where the sticky `pattern` ends if it matches at `offset`. */
  skip(pattern: RegExp, offset: number): number | undefined {
    pattern.lastIndex = offset;
    return pattern.test(this.text) ? pattern.lastIndex : undefined;
  }

  /** Removals may overlap. Insertions at one offset keep their order. */
  apply(): string {
    let position = 0;
    const pieces = this.edits
      .sort((a, b) => a.start - b.start || Math.sign(a.end - a.start) - Math.sign(b.end - b.start))
      .map(({ start, end, text }) => {
        const kept = this.text.slice(position, Math.max(position, start));
        position = Math.max(position, end);
        return kept + text;
      });
    return pieces.join('') + this.text.slice(position);
  }
}
