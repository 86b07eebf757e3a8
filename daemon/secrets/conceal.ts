import type { ServerEntry } from '../../protocol/server-entry.ts';
import { mapStrings, stringsOf } from '../configs/entry.ts';
import { hashBytes } from '../folders/files.ts';
import { findByConvention } from './command-line.ts';
import { findSecrets } from './find.ts';
import { isKeyLike } from './names.ts';
import { scriptsAmong } from './scripts.ts';

export const MASK = '***';
/** No entry holds a NUL, so nobody can write a slot into one to have a secret put there. */
const SLOT = /\0(\w+)\0/g;
const SHORTEST_REPEATED_SECRET = 8;

/** By label, such as `API_KEY`. */
export type Secrets = Record<string, string>;

/** An entry taken apart. The template has a labelled slot in place of each secret, and is safe to store and show. */
export interface Concealed {
  template: ServerEntry;
  secrets: Secrets;
}

/**
 * `plain` names the variables, headers and flags whose values the user says are no secrets. The labels of `taken` are
 * given to no other value.
 */
export function conceal(entry: ServerEntry, plain: readonly string[] = [], taken: Secrets = {}): Concealed {
  const plainLabels = new Set(plain.map(toLabel));
  const secrets: Secrets = { ...taken };
  const keys = new Map<string, string>();
  const words = [entry.command ?? '', ...(entry.args ?? [])];
  const [byConvention, scripts] = [findByConvention(words), scriptsAmong(words)];
  const template = mapStrings(entry, (text, place) => {
    let result = '';
    let position = 0;
    const { index = Number.NaN } = place;
    const key = byConvention.has(index) ? '' : place.key;
    const context = { ...place, key, shellDepth: scripts.has(index + 1) ? 0 : undefined };
    for (const { start, end, name } of findSecrets(text, context, keys, byConvention.get(index + 1))) {
      const base = toLabel(name);
      if (plainLabels.has(base)) continue;
      const secret = text.slice(start, end);
      let label = base;
      for (let count = 2; (secrets[label] ?? secret) !== secret; count++) label = `${base}_${count}`;
      secrets[label] = secret;
      // Variables and headers come first, so a key of theirs is known again in an argument or a URL.
      if (isKeyLike(name) && secret.length >= SHORTEST_REPEATED_SECRET) keys.set(secret, name);
      result += `${text.slice(position, start)}${slot(label)}`;
      position = end;
    }
    return result + text.slice(position);
  });
  return { template, secrets };
}

export function slot(label: string): string {
  return `\0${label}\0`;
}

/** A name outside ASCII gets a part of its hash, so that two such names stay apart. */
function toLabel(name: string): string {
  const ascii = name.replace(/([a-z])([A-Z])/g, '$1_$2').replace(/[^A-Za-z0-9]+/g, '_');
  const label = /[^ -~]/.test(name) || !/[^_]/.test(ascii) ? `${ascii}_${shortHash(name)}` : ascii;
  return label
    .replace(/^_+|_+$/g, '')
    .replace(/__/g, '_')
    .toUpperCase();
}

function shortHash(text: string): string {
  return hashBytes(text).slice(0, 6).toUpperCase();
}

export function fillText(text: string, valueFor: (label: string) => string): string {
  return text.replace(SLOT, (_slot, label) => valueFor(label));
}

export function fill(template: ServerEntry, valueFor: (label: string) => string): ServerEntry {
  return mapStrings(template, (text) => fillText(text, valueFor));
}

export function reveal({ template, secrets }: Concealed): ServerEntry {
  return fill(template, (label) => secrets[label] ?? MASK);
}

export function placeholder(server: string, label: string): string {
  return `\${${placeholderNames(server, label)[0]}}`;
}

export function maskText(text: string): string {
  return /^(Bearer|Basic) +\0\w+\0$/i.test(text) ? MASK : fillText(text, () => MASK);
}

export function mask(template: ServerEntry): ServerEntry {
  return mapStrings(template, maskText);
}

export function labelsOf(template: ServerEntry): string[] {
  const slots = stringsOf(template).flatMap(([text]) => text.match(SLOT) ?? []);
  return [...new Set(slots)].map((each) => each.slice(1, -1));
}

/**
 * The variables that may stand for a secret in a file: server, then key. The second is for when the first already
 * belongs to another server, as with `my-db` and `my_db`.
 */
export function placeholderNames(server: string, label: string): [string, string] {
  const prefix = toLabel(server).replace(/^\d/, '_$&');
  return [`${prefix}_${label}`, `${prefix}_${shortHash(server)}_${label}`];
}
