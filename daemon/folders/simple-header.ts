import { splitLines, TEXT_KEYS } from './frontmatter.ts';

const FIELD = /^([A-Za-z][\w-]*):(?: +(.*))?$/;
const UNUSUAL_CHARACTER = /[^\n\r\x20-\x7e\u00a1-\u2027\u202a-\ufefe\uff00-\ufffd]/;
const NOT_A_STRING = /^(?:null|true|false|0x[\da-f]+|0o[0-7]+|\d+(?:\.\d*)?(?:e[-+]?\d+)?)$/i;
const PLAIN_START = /^[\p{L}\p{N}]/u;
const PLAIN_BREAKER = /: | #|:$/;
const QUOTED = /^"([^"\\]*)"$|^'([^']*)'$/;
const BLOCK_SCALAR = /^([>|])(-?)$/;

function readString(source: string): string | undefined {
  const quoted = QUOTED.exec(source);
  if (quoted) return quoted[1] ?? quoted[2];
  return PLAIN_START.test(source) && !PLAIN_BREAKER.test(source) && !NOT_A_STRING.test(source) ? source : undefined;
}

/** The lines without their indentation, provided that they all have the same. */
function dedent(lines: string[]): string[] | undefined {
  const width = lines[0]?.search(/[^ ]/) ?? -1;
  if (width < 0 || lines.some((line) => line.search(/[^ ]/) !== width)) return undefined;
  return lines.map((line) => line.slice(width));
}

function readFields(lines: string[], read: typeof readValue): Record<string, unknown> | undefined {
  const fields: Record<string, unknown> = {};
  for (let index = 0; index < lines.length; ) {
    const [, key, inline = ''] = FIELD.exec(lines[index] ?? '') ?? [];
    if (key === undefined || Object.hasOwn(fields, key) || NOT_A_STRING.test(key)) return undefined;
    const start = ++index;
    while (lines[index]?.startsWith(' ')) index++;
    const value = read(inline.trimEnd(), lines.slice(start, index));
    if (value === undefined || (typeof value === 'object' && TEXT_KEYS.has(key))) return undefined;
    fields[key] = value;
  }
  return fields;
}

function readValue(inline: string, indented: string[]): unknown {
  if (indented.length === 0) return inline === 'true' || inline === 'false' ? inline === 'true' : readString(inline);
  const lines = dedent(indented);
  if (!lines) return undefined;
  const block = BLOCK_SCALAR.exec(inline);
  if (block) return lines.join(block[1] === '>' ? ' ' : '\n') + (block[2] ? '' : '\n');
  if (inline !== '') return undefined;
  if (!lines[0]?.startsWith('- ')) return readFields(lines, readString);
  const items = lines.map((line) => (line.startsWith('- ') ? readString(line.slice(2).trim()) : undefined));
  return items.includes(undefined) ? undefined : items;
}

/**
 * Reads the commonest headers without the YAML library, which costs several times more than storing a skill does.
 * It takes only forms that every YAML parser reads alike, and gives undefined for anything else.
 */
export function readSimpleHeader(header: string): Record<string, unknown> | undefined {
  return UNUSUAL_CHARACTER.test(header) ? undefined : readFields(splitLines(header).slice(0, -1), readValue);
}
