import type { ServerEntry } from '../../protocol/server-entry.ts';
import { mapStrings, meaningOf, type Place, stringsOf } from '../configs/entry.ts';
import { type Concealed, conceal, fill, fillText, MASK, maskText, placeholderNames } from './conceal.ts';
import { isEvidentlyPlain, isKeyLike } from './names.ts';

/** `entry`, with the real values of `previous` wherever it has a mask or one of this server's placeholders. */
export function withRealValues(entry: ServerEntry, server: string, { template, secrets }: Concealed): ServerEntry {
  const byPlaceholder = new Map<string, string>();
  for (const [label, secret] of Object.entries(secrets)) {
    for (const name of placeholderNames(server, label)) byPlaceholder.set(`\${${name}}`, secret);
  }
  if (byPlaceholder.size === 0) return entry;
  const byMaskedText = new Map<string, string[]>();
  for (const [text, place] of stringsOf(template)) {
    const key = keyOf(maskText(text), place);
    byMaskedText.set(key, [...(byMaskedText.get(key) ?? []), text]);
  }

  const matched = mapStrings(entry, (text, place) => {
    const unchanged = text.includes(MASK) ? byMaskedText.get(keyOf(text, place))?.shift() : undefined;
    if (unchanged !== undefined) return fillText(unchanged, (label) => secrets[label] ?? MASK);
    return text.replace(/\$\{\w+\}/g, (name) => byPlaceholder.get(name) ?? name);
  });
  // Where the text around a mask was edited, its label still tells the secret, unless two secrets share that name.
  const rest = conceal(matched);
  return fill(rest.template, (label) => {
    const value = rest.secrets[label] ?? MASK;
    return value === MASK && secrets[`${label}_2`] === undefined ? (secrets[label] ?? MASK) : value;
  });
}

function keyOf(text: string, { field, key }: Place): string {
  const isPositional = field === 'args' && !/^--?[\w-]+$/.test(key);
  return [field, isPositional ? '' : key, text].join('\0');
}

/** Turns masks that stand for nothing into placeholders, so that no client is ever given `***` for a key. */
export function withoutMasks(entry: ServerEntry, server: string): { entry: ServerEntry; variables: string[] } {
  const variables: string[] = [];
  const { template, secrets } = conceal(entry);
  const placeholder = (label: string): string => {
    const [name] = placeholderNames(server, label);
    if (!variables.includes(name)) variables.push(name);
    return `\${${name}}`;
  };
  const filled = fill(template, (label) => (secrets[label] === MASK ? placeholder(label) : (secrets[label] ?? '')));
  const unlabelled = /(?<=^|[/=}])\*\*\*(?=$|[/?&@$])/g;
  return { entry: mapStrings(filled, (text) => text.replace(unlabelled, () => placeholder('TOKEN'))), variables };
}

/** Whether two entries run the same thing or connect to the same place, so that one may have the other's secrets. */
export function haveSameTarget(a: ServerEntry, b: ServerEntry): boolean {
  return targetOf(a) === targetOf(b);
}

/** Any other variable may be a host or a module to load. Only keys and logging switches cannot redirect a server. */
function targetOf(entry: ServerEntry): string {
  const steers = ([name, value]: [string, string]): boolean =>
    !(isKeyLike(name) && !value.includes('://')) && !(/log|debug|verbose/i.test(name) && isEvidentlyPlain(name, value));
  const steering = (map: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(map).filter(steers));
  return meaningOf({ ...entry, env: steering(entry.env), headers: steering(entry.headers), disabled: undefined });
}
