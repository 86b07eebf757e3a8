import { type Document, isMap, isScalar, parseDocument, visit } from 'yaml';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { splitLines, TEXT_KEYS } from './frontmatter.ts';

export interface Note {
  message: string;
  line?: number;
}

/** A top-level key with the lines under it. Lines before the first key form a field without one. */
interface Field {
  key: string | undefined;
  inline: string;
  lines: string[];
  line: number;
}

const KEY_LINE = /^([A-Za-z_][\w.-]*)[ \t]*[:：](?!\/\/)(.*)$/s;

function parse(lines: string[]): Document.Parsed {
  return parseDocument(`${lines.join('\n')}\n`, { uniqueKeys: false, prettyErrors: false, logLevel: 'silent' });
}

function isValidMap(lines: string[]): boolean {
  const document = parse(lines);
  return document.errors.length === 0 && isMap(document.contents);
}

function splitFields(lines: string[], firstLine: number): Field[] {
  const fields: Field[] = [];
  for (const [index, text] of lines.entries()) {
    const [, key, inline = ''] = KEY_LINE.exec(text) ?? [];
    const current = fields.at(-1);
    if (key === undefined && current) current.lines.push(text);
    else fields.push({ key, inline: inline.trim(), lines: [text], line: firstLine + index });
  }
  return fields;
}

/** The value as its author reads it: the words after the key, on one line, less any enclosing quotes. */
function asTyped({ inline, lines }: Field): string {
  const parts = [inline.replace(/^[>|][-+]?$/, ''), ...lines.slice(1).filter((line) => !line.startsWith('#'))];
  const text = parts.flatMap((part) => part.trim() || []).join(' ');
  return /^(["']).*\1$/s.test(text) ? text.slice(1, -1) : text;
}

/** Keeps the number of lines, so that later errors still name the right one. */
function quoted(field: Field): string[] {
  return [`${field.key}: ${JSON.stringify(asTyped(field))}`, ...field.lines.slice(1).map(() => '')];
}

function repairNestedLine(line: string): string {
  const spaced = line.replace(/^[ \t\u00a0]+/, (indent) => indent.replaceAll('\t', '  ').replaceAll('\u00a0', ' '));
  const [, lead, value] = /^( *(?:- +)?[\w.-]+: +| *- +)([^ ].*)$/s.exec(spaced) ?? [];
  if (value === undefined || parse([`key: ${value}`]).errors.length === 0) return spaced;
  return `${lead}${JSON.stringify(value.trim())}`;
}

function repair(field: Field, warnings: Note[]): string[] {
  const { key, inline, lines, line } = field;
  if (key === undefined || isValidMap(lines)) return lines;
  // Prose after a blank line is the body of a file whose closing fence is missing, not more of the value.
  if (lines.some((text, index) => lines[index - 1] === '' && /^[^\s#]/.test(text))) return lines;
  warnings.push({ line, message: `"${key}" is not valid YAML and was read as typed. Put its value in quotes.` });
  return inline === '' && !TEXT_KEYS.has(key) ? lines.map(repairNestedLine) : quoted(field);
}

function keepHash(field: Field, warnings: Note[]): Field {
  if (field.key !== 'description' || /^["'>|#]/.test(field.inline) || !/[ \t]#/.test(field.inline)) return field;
  warnings.push({
    line: field.line,
    message: 'YAML reads " #" in the description as the start of a comment; it was kept as text. Put it in quotes.',
  });
  return { ...field, lines: quoted(field) };
}

function unreadable(cause: string, line: number): SkillgestureError {
  const message = `The frontmatter cannot be read: ${cause}. It must be key: value pairs between two --- lines.`;
  return new SkillgestureError('INVALID_INPUT', message, { line });
}

/** `1.10` and `007` would lose digits as numbers, and the values of `metadata` are strings by the spec. */
function keepSpelling(document: Document.Parsed): void {
  visit(document, {
    Scalar(_, node) {
      if (typeof node.value === 'number' && String(node.value) !== node.source) node.value = node.source;
    },
  });
  const metadata = document.get('metadata');
  for (const { value } of isMap(metadata) ? metadata.items : []) {
    if (isScalar(value) && typeof value.value !== 'string') value.value = value.source;
  }
}

function parseLeniently(fields: Field[], firstLine: number, warnings: Note[]): Record<string, unknown> {
  let lines = fields.flatMap((field) => field.lines);
  let document = parse(lines);
  if (document.errors.length > 0 || !isMap(document.contents)) {
    lines = fields.flatMap((field) => repair(field, warnings));
    document = parse(lines);
  }
  const [error] = document.errors;
  if (error)
    throw unreadable(error.message, firstLine + lines.join('\n').slice(0, error.pos[0]).split('\n').length - 1);
  if (document.contents === null) return {};
  if (!isMap(document.contents)) throw unreadable('it is not a map', firstLine);
  keepSpelling(document);
  // JSON refuses an alias that contains itself, which no client could be sent.
  return JSON.parse(JSON.stringify(document.toJS()));
}

/** `*Important*` parses as a YAML alias, and `!Note` and `&c` as a tag and an anchor that swallow the first word. */
function keepMarkup(field: Field, header: string, warnings: Note[]): Field {
  const [, sign, word] = /^([*!&])([^\s!]\S*)/.exec(field.inline) ?? [];
  if (sign === undefined || (sign !== '*' && !TEXT_KEYS.has(field.key ?? ''))) return field;
  if (sign !== '!' && header.includes(`${sign === '*' ? '&' : '*'}${word}`)) return field;
  warnings.push({ line: field.line, message: `"${field.key}" starts with ${sign}, so YAML needs it in quotes.` });
  return { ...field, lines: quoted(field) };
}

/** Reads any YAML header, and mends the slips that people make in one. Each repair adds a warning. */
export function readYamlHeader(header: string, firstLine: number, warnings: Note[]): Record<string, unknown> {
  const fields = splitFields(splitLines(header).slice(0, -1), firstLine).map((field) =>
    keepMarkup(keepHash(field, warnings), header, warnings),
  );
  let values: Record<string, unknown>;
  try {
    values = parseLeniently(fields, firstLine, warnings);
  } catch (error) {
    throw error instanceof SkillgestureError ? error : unreadable(messageOf(error).split('\n')[0] ?? '', firstLine);
  }
  const lastByKey = new Map<string, Field>();
  for (const field of fields) {
    if (field.key === undefined) continue;
    if (lastByKey.has(field.key)) {
      warnings.push({ line: field.line, message: `"${field.key}" is given twice; the last one counts.` });
    }
    lastByKey.set(field.key, field);
  }
  for (const key of TEXT_KEYS) {
    const field = lastByKey.get(key);
    if (field && typeof values[key] === 'object' && values[key] !== null) values[key] = asTyped(field);
  }
  return values;
}
