import { fstatSync } from 'node:fs';
import { styleText } from 'node:util';
import { errnoOf, messageOf, type Problem } from '../protocol/errors.ts';
import { writeToStdout } from '../protocol/output.ts';

type Colour = 'bold' | 'dim' | 'red' | 'green' | 'yellow';

/** Control codes, other than tab and newline, and the marks that reverse the direction of text. */
const UNSAFE = /[^\t\n -~\xa0-\u2029\u202f-\u2065\u206a-\uffff]/g;

/** Colour travels as a marker that no skill or config can guess, and becomes a code only after text is made safe. */
const MARK = `\u{f0000}${Math.random().toString(36).slice(2)}`;
const PAINTED = new RegExp(`${MARK}(\\w+):(.*?)${MARK}`, 'gsu');

/** Of stdout. Making `process.stdout` costs a millisecond, which a pipe or a file need not pay. */
export const isTerminal = fstatSync(1).isCharacterDevice() && Boolean(process.stdout.isTTY);
const useColour = isTerminal && !process.env.NO_COLOR && process.env.TERM !== 'dumb';

export function writeOutput(text: string): void {
  try {
    writeToStdout(text);
  } catch (error) {
    // A reader such as `head` may leave early.
    if (errnoOf(error) === 'EPIPE') process.exit();
    process.stderr.write(`skillgesture: The output could not be written: ${messageOf(error)}\n`);
    process.exit(1);
  }
}

/** Does not nest. */
export function paint(colour: Colour, text: string): string {
  return useColour ? `${MARK}${colour}:${text}${MARK}` : text;
}

/** Text as it may be written to a terminal. */
export function printable(text: string): string {
  const safe = text.replace(/\r\n/g, '\n').replace(UNSAFE, '\ufffd');
  return useColour ? safe.replace(PAINTED, (_, colour: Colour, inner: string) => styleText(colour, inner)) : safe;
}

/** JSON.stringify leaves DEL, the C1 codes and the direction marks as they are. */
export function toJson(value: object): string {
  const escaped = (char: string): string => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return `${JSON.stringify(value, null, 2).replace(UNSAFE, escaped)}\n`;
}

/** The library is loaded only for text beyond ASCII: its tables of scripts and emoji take a millisecond to build. */
function widthOf(cell = ''): number {
  if (!/[^ -~]/.test(cell)) return cell.length;
  const { default: stringWidth }: typeof import('fast-string-width') = require('fast-string-width');
  return stringWidth(cell.replace(PAINTED, '$2'));
}

/** Aligned columns, one line a row. On a terminal, the last column is cut to fit. */
export function table(header: string[], rows: (string | number | undefined)[][]): string[] {
  if (rows.length === 0) return [];
  const cells = [header, ...rows].map((row) => row.map((cell) => String(cell ?? '').replace(/\s{2,}|[^\S ]/g, ' ')));
  const widths = header
    .slice(0, -1)
    .map((_, column) => cells.reduce((most, row) => Math.max(most, widthOf(row[column])), 0));
  const room =
    ((isTerminal && process.stdout.columns) || Number.POSITIVE_INFINITY) -
    widths.reduce((sum, width) => sum + width + 2, 0);
  return cells.map((row, at) => {
    const padded = widths.map((width, column) => (row[column] ?? '') + ' '.repeat(width - widthOf(row[column]) + 2));
    let last = row[widths.length] ?? '';
    if (Number.isFinite(room) && room >= 20 && !last.includes(MARK) && widthOf(last) > room) {
      const chars = [...last].slice(0, room - 1);
      while (widthOf(chars.join('')) > room - 1) chars.pop();
      last = `${chars.join('')}…`;
    }
    const line = (padded.join('') + last).trimEnd();
    return at === 0 ? paint('bold', line) : line;
  });
}

export function problemLine({ severity, file, line, message }: Problem): string {
  return `${paint(severity === 'error' ? 'red' : 'yellow', severity)}: ${file}${line ? `:${line}` : ''}: ${message}`;
}

export function diffLines(diff: string): string[] {
  const colours: Record<string, Colour> = { '+': 'green', '-': 'red', '@': 'dim' };
  return diff.split(/\r?\n/).map((line) => {
    const colour = colours[line.charAt(0)];
    return colour ? paint(colour, line) : line;
  });
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
