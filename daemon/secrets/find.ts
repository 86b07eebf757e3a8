import { splitReferences } from '../../protocol/references.ts';
import { asFlag, type Place } from '../configs/entry.ts';
import { findInShell } from './command-line.ts';
import { type Finding, findInText, shifted } from './in-text.ts';
import { holdsKeys, isEvidentlyPlain, isKeyLike, mustBeSeen } from './names.ts';
import { expansionsIn } from './scripts.ts';

/** Stands in for each character of a reference while a string is searched. */
const BLANK = '\0';
const AUTH_SCHEME = /^(Bearer|Basic|Token|ApiKey|Api-Key) +/i;

/** A flag and the next word of a shell command, for the flags that take a variable, a header or a login. */
const FLAG_IN_COMMAND =
  /(?<=\s)(-[eHu]|--env|--headers?|--user)[ =](?:"([^"]*)"|'([^']*)'|((?:[^\s"';&|]|"[^"]*"|'[^']*')+))/dg;
/** What precedes the password in `user:password`. Docker's `1000:1000`, a URL and `git@host:a/b` have none. */
const USER_OF_LOGIN = /^(?!\d+:\d+$|git@)[\w.@+\\-]+:(?!\/\/) */;
const KEY_HEADER = /^(x-[\w-]+|api-key|authorization)$/i;
/** Each level reads its text once more. */
const DEEPEST_COMMAND = 8;

interface Context extends Place {
  /** For text that a shell will read: how many commands it is inside of. */
  shellDepth?: number;
}

/**
 * The secrets in one string of an entry, in order and without overlap. References are never part of one. `known` maps
 * secrets from elsewhere in the entry to their names, and `marked` is what the rest of the command line tells.
 */
export function findSecrets(
  text: string,
  place: Context,
  known = new Map<string, string>(),
  marked?: Finding,
): Finding[] {
  const defaults: { name: string; fallback: string; start: number }[] = [];
  let blanked = text;
  let position = 0;
  for (const part of splitReferences(text)) {
    if (typeof part === 'string') continue;
    const start = text.indexOf(part.source, position);
    position = start + part.source.length;
    blanked = blanked.slice(0, start) + BLANK.repeat(part.source.length) + blanked.slice(position);
    const { name, fallback } = part;
    if (name && fallback) defaults.push({ name, fallback, start: position - 1 - fallback.length });
  }
  // `--token "$(gh auth token)"` holds no secret, but a command that whoever approves has to see.
  const inCommands: Finding[] = [];
  const { shellDepth = DEEPEST_COMMAND } = place;
  if (shellDepth < DEEPEST_COMMAND) {
    const signs = blanked.split('');
    for (const { start, end, command } of expansionsIn(blanked)) {
      signs.fill(BLANK, start, end);
      const inner = command && findSecrets(text.slice(...command), { ...place, shellDepth: shellDepth + 1 }, known);
      for (const finding of inner ? shifted(inner, command[0]) : []) inCommands.push(finding);
    }
    blanked = signs.join('');
  }
  const conventional = [...(marked ? [marked] : []), ...findInShell(blanked)];
  // `-pMySecret` must not pass for the name of a flag, which would put it into a label.
  const rest = conventional.reduce(
    (all, { start, end }) => all.slice(0, start) + '*'.repeat(end - start) + all.slice(end),
    blanked,
  );
  const candidates = [
    ...findByPlace(rest, place),
    ...conventional,
    ...findInCommand(rest),
    ...findInText(rest, place.key),
    ...findKnown(blanked, known),
  ];
  // A default is a secret if its variable is key-like, or the place where it stands.
  const inDefaults = defaults.flatMap(({ name, fallback, start }) => {
    const around = candidates.filter((each) => each.start <= start && start < each.end).map((each) => each.name);
    const key = [place.field === 'args' ? '' : place.key, name, ...around].find(isKeyLike) ?? name;
    return shifted(findSecrets(fallback, { field: 'extra', key }), start);
  });
  return merged([...inDefaults, ...inCommands, ...candidates.flatMap((finding) => literalParts(blanked, finding))]);
}

function findByPlace(text: string, { field, key, parent = '' }: Place): Finding[] {
  if (field === 'env' || field === 'headers') return wholeValue(text, key);
  if (field === 'extra' && !asFlag(key)) return isKeyLike(key) || holdsKeys(parent) ? wholeValue(text, key) : [];
  if (field !== 'args' && field !== 'extra') return [];
  if ((asFlag(key) || KEY_HEADER.test(key)) && isKeyLike(key) && !text.startsWith('--')) return wholeValue(text, key);
  if (/^-e[A-Z]\w*=/.test(text)) return shifted(findByPlace(text.slice(2), { field, key: '--env' }), 2);
  const user = /^(-u|--user)$/.test(key) ? USER_OF_LOGIN.exec(text)?.[0] : undefined;
  if (user) return shifted(wholeValue(text.slice(user.length), 'password'), user.length);

  const [head, name] = /^([\w.-]+)(?:=|: *)/.exec(text) ?? [];
  if (head === undefined || name === undefined) return [];
  const value = text.slice(head.length);
  if (/^(-H|--headers?)$/.test(key)) return shifted(wholeValue(value, name), head.length);
  if (!head.endsWith('=')) return [];
  if (/^--(env|headers?|user)$/.test(name)) return shifted(findByPlace(value, { field, key: name }), head.length);
  // `-e` is docker's flag for a variable, but node's for a script, which must stay in sight.
  const isVariable = key === '--env' || (key === '-e' && (isKeyLike(name) || !value.includes('(')));
  const isWhole = isVariable || (isKeyLike(name) && (name.startsWith('-') || !/\s/.test(value)));
  return isWhole ? shifted(wholeValue(value, name), head.length) : [];
}

function findInCommand(text: string): Finding[] {
  if (!text.includes(' ')) return [];
  return [...text.matchAll(FLAG_IN_COMMAND)].flatMap(({ 1: key = '', indices }) => {
    const [start, end] = indices?.slice(2).find(Boolean) ?? [0, 0];
    return shifted(findByPlace(text.slice(start, end), { field: 'args', key }), start);
  });
}

function wholeValue(text: string, name: string): Finding[] {
  if (isEvidentlyPlain(name, text) || mustBeSeen(name)) return [];
  const isBuiltPath = text.includes(BLANK) && text.includes('/') && (!isKeyLike(name) || /^\0+\//.test(text));
  return isBuiltPath ? [] : [{ start: AUTH_SCHEME.exec(text)?.[0].length ?? 0, end: text.length, name }];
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

function merged(findings: Finding[]): Finding[] {
  const result: Finding[] = [];
  for (const finding of findings.sort((a, b) => a.start - b.start)) {
    const last = result.at(-1);
    if (last && finding.start < last.end) last.end = Math.max(last.end, finding.end);
    else result.push({ ...finding });
  }
  return result;
}
