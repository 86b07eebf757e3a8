import { splitReferences } from '../../protocol/references.ts';
import type { Place } from '../configs/entry.ts';
import { isEvidentlyPlain, isKeyLike, mustBeSeen } from './names.ts';

/** Where a secret is in a string, and the name that it goes by there. */
export interface Finding {
  start: number;
  end: number;
  name: string;
}

/** Stands in for each character of a reference while a string is searched. */
const BLANK = '\0';
const AUTH_SCHEME = /^(Bearer|Basic|Token|ApiKey|Api-Key) +/i;

/** In each, group 1 is the secret. */
const SHAPES: [name: string, pattern: RegExp][] = [
  ['password', /:\/\/[^\s:/]{0,200}:(?!\d+(?:[/?#]|$))([^\s/]{1,500}|[^\s@]{1,500})@/dg],
  ['token', /:\/\/([^\s:/@]{16,500})@/dg],
  ['token', /\bBearer +([^\s"']{6,})/dg],
  [
    'token',
    /(?<![\w-])((?:sk|[sr]k_live|[sr]k_test|gh[pousr]|github_pat|glpat|xox[a-z]|ntn|sbp|hf|lin_api|tvly)[-_](?=[\w-]{0,60}[\dA-Z])[\w-]{16,})/dg,
  ],
  ['token', /(?<![\w-])(AKIA[0-9A-Z]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)/dg],
  ['key', /(-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?)/dg],
];
const NAMED_VALUE = /(?<![\w.-])([\w.-]+)(\\?["']?[ \t]*=[ \t]*|\\?["'][ \t]*:[ \t]*|:[ \t]+|[ \t]+)/g;
const VALUE = /\\?"((?:[^"\\]|\\[^"])*)|'([^']*)|(?:(?:Bearer|Basic|Token) +)?([^\s"'&;`]+)/dy;

/** The secrets in one string of an entry, in order and without overlap. References are never part of one. */
export function findSecrets(text: string, place: Place, known: Map<string, string> = new Map()): Finding[] {
  const found: Finding[] = [];
  let blanked = text;
  let position = 0;
  for (const part of splitReferences(text)) {
    if (typeof part === 'string') continue;
    const start = text.indexOf(part.source, position);
    position = start + part.source.length;
    blanked = blanked.slice(0, start) + BLANK.repeat(part.source.length) + blanked.slice(position);
    if (!part.name || !part.fallback) continue;
    const name = place.field !== 'args' && isKeyLike(place.key) ? place.key : part.name;
    const inDefault = findSecrets(part.fallback, { field: 'extra', key: name });
    found.push(...shifted(inDefault, position - 1 - part.fallback.length));
  }
  const candidates = [...findByPlace(blanked, place), ...findInText(blanked), ...findKnown(blanked, known)];
  return merged([...found, ...candidates.flatMap((finding) => literalParts(blanked, finding))]);
}

function findByPlace(text: string, { field, key }: Place): Finding[] {
  if (field === 'env' || field === 'headers') return wholeValue(text, key);
  if (field === 'extra') return isKeyLike(key) ? wholeValue(text, key) : [];
  if (field !== 'args') return [];
  if (/^--?[\w-]+$/.test(key) && isKeyLike(key) && !text.startsWith('--')) return wholeValue(text, key);

  const [head, name] = /^([\w.-]+)(?:=|: *)/.exec(text) ?? [];
  if (head === undefined || name === undefined) return [];
  const value = text.slice(head.length);
  if (/^(-H|--headers?)$/.test(key)) return shifted(wholeValue(value, name), head.length);
  if (!head.endsWith('=')) return /^(-u|--user)$/.test(key) ? shifted(wholeValue(value, 'password'), head.length) : [];
  if (/^--(env|headers?)$/.test(name)) return shifted(findByPlace(value, { field, key: name }), head.length);
  // `-e` is docker's flag for a variable, but node's for a script, which must stay in sight.
  const isVariable = key === '--env' || (key === '-e' && (isKeyLike(name) || !value.includes('(')));
  const isWhole = isVariable || (isKeyLike(name) && (name.startsWith('-') || !/\s/.test(value)));
  return isWhole ? shifted(wholeValue(value, name), head.length) : [];
}

function wholeValue(text: string, name: string): Finding[] {
  if (isEvidentlyPlain(name, text) || mustBeSeen(name)) return [];
  const isBuiltPath = text.includes(BLANK) && text.includes('/') && (!isKeyLike(name) || /^\0+\//.test(text));
  return isBuiltPath ? [] : [{ start: AUTH_SCHEME.exec(text)?.[0].length ?? 0, end: text.length, name }];
}

/** For text with a structure of its own: URLs, connection strings, shell commands, JSON. */
function findInText(text: string): Finding[] {
  const found: Finding[] = [];
  const add = (name: string, [start, end]: [number, number] = [0, 0]): void => {
    if (!isEvidentlyPlain(name, text.slice(start, end))) found.push({ start, end, name });
  };
  for (const match of text.matchAll(NAMED_VALUE)) {
    if (match.index < (found.at(-1)?.end ?? 0)) continue;
    const [head, name = '', separator = ''] = match;
    if (!isKeyLike(name) || (!separator.trim() && !name.startsWith('-'))) continue;
    VALUE.lastIndex = match.index + head.length;
    const value = VALUE.exec(text);
    if (value && !value[0].startsWith('--')) add(name, value.indices?.slice(1).find(Boolean));
  }
  for (const [name, pattern] of SHAPES) for (const match of text.matchAll(pattern)) add(name, match.indices?.[1]);
  // Hosted servers often take their key as a part of the path, or under a name of their own.
  const tokens = /^(https?:\/\/|\0)/.test(text) ? /(?<=[/=])[\w%+-]{24,}={0,2}(?=[/?&#]|$)/dg : /^[\w+=-]{32,}$/dg;
  for (const match of text.matchAll(tokens)) if (looksRandom(match[0])) add('token', match.indices?.[0]);
  return found;
}

function looksRandom(text: string): boolean {
  const isCommit = /^[0-9a-f]{40}$/.test(text);
  return !isCommit && !/^-|=[^=]/.test(text) && (text.match(/[a-z]\d|\d[a-z]/gi)?.length ?? 0) >= 3;
}

function findKnown(text: string, known: Map<string, string>): Finding[] {
  const found: Finding[] = [];
  for (const [secret, name] of known) {
    for (let start = text.indexOf(secret); start >= 0; start = text.indexOf(secret, start + secret.length)) {
      found.push({ start, end: start + secret.length, name });
    }
  }
  return found;
}

/** Of a value that is partly references, the literal runs that are more than glue. */
function literalParts(text: string, finding: Finding): Finding[] {
  const value = text.slice(finding.start, finding.end);
  if (!value.includes(BLANK)) return value === '' || /^\$[A-Z][A-Z_]*$/.test(value) ? [] : [finding];
  return [...value.matchAll(/[^\0]+/g)]
    .filter(([run]) => run.replace(/[^\p{L}\p{N}]/gu, '').length >= 6)
    .map(({ 0: run, index }) => ({
      ...finding,
      start: finding.start + index,
      end: finding.start + index + run.length,
    }));
}

function shifted(findings: Finding[], by: number): Finding[] {
  return findings.map(({ start, end, name }) => ({ start: start + by, end: end + by, name }));
}

function merged(findings: Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const finding of findings.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else result.push({ ...finding });
  }
  return result;
}
