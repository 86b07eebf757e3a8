import type { ServerEntry } from '../../protocol/server-entry.ts';
import { asFlag, mapStrings, meaningOf, type Place, stringsOf } from '../configs/entry.ts';
import {
  type Concealed,
  conceal,
  fill,
  fillText,
  labelsOf,
  MASK,
  maskText,
  placeholder,
  placeholderNames,
  reveal,
  type Secrets,
  slot,
} from './conceal.ts';
import { isEvidentlyPlain, isKeyLike } from './names.ts';

const VARIABLE = /\$\{\w+\}/g;

/** `entry` with a placeholder for each mask or placeholder that stands for a secret of `template`, and their labels. */
export function matchStandIns(
  entry: ServerEntry,
  server: string,
  template: ServerEntry,
): { entry: ServerEntry; labels: string[] } {
  const labels = labelsOf(template);
  if (labels.length === 0) return { entry, labels };
  const standIn = (label: string): string => placeholder(server, label);
  const respelled = new Map(labels.map((label) => [`\${${placeholderNames(server, label)[1]}}`, standIn(label)]));
  const byMaskedText = new Map<string, string[]>();
  for (const [text, place] of stringsOf(template)) {
    const key = keyOf(maskText(text), place);
    byMaskedText.set(key, [...(byMaskedText.get(key) ?? []), text]);
  }

  let matched = mapStrings(entry, (text, place) => {
    const unchanged = text.includes(MASK) ? byMaskedText.get(keyOf(text, place))?.shift() : undefined;
    return unchanged ? fillText(unchanged, standIn) : text.replace(VARIABLE, (name) => respelled.get(name) ?? name);
  });
  // Where the text around a mask was edited, its label still tells the secret, unless two secrets share that name.
  matched = replaceMasks(matched, (label) =>
    labels.includes(label) && !labels.includes(`${label}_2`) ? standIn(label) : MASK,
  );
  const text = JSON.stringify(matched);
  return { entry: matched, labels: labels.filter((label) => text.includes(standIn(label))) };
}

/**
 * Conceals an entry from `matchStandIns`, whose placeholders stand for `carried`. They become slots and are never
 * filled in, so moving a placeholder to where no secret is looked for does not uncover its value.
 */
export function concealWith(entry: ServerEntry, server: string, carried: Secrets, plain: string[] = []): Concealed {
  const { template, secrets } = conceal(entry, plain, carried);
  const slots = new Map(Object.keys(carried).map((label) => [placeholder(server, label), slot(label)]));
  if (slots.size === 0) return { template, secrets };
  return {
    template: mapStrings(template, (text) => text.replace(VARIABLE, (name) => slots.get(name) ?? name)),
    secrets,
  };
}

/** `entry`, with the real values of `previous` wherever it has a mask or one of this server's placeholders. */
export function withRealValues(entry: ServerEntry, server: string, previous: Concealed): ServerEntry {
  const matched = matchStandIns(entry, server, previous.template);
  return matched.labels.length === 0 ? entry : reveal(concealWith(matched.entry, server, previous.secrets));
}

function replaceMasks(entry: ServerEntry, valueFor: (label: string) => string): ServerEntry {
  if (!JSON.stringify(entry).includes(MASK)) return entry;
  const { template, secrets } = conceal(entry);
  return fill(template, (label) => (secrets[label] === MASK ? valueFor(label) : (secrets[label] ?? MASK)));
}

function keyOf(text: string, { field, key }: Place): string {
  const isPositional = field === 'args' && !asFlag(key);
  return [field, isPositional ? '' : key, text].join('\0');
}

/** Turns masks that stand for nothing into placeholders, so that no client is ever given `***` for a key. */
export function withoutMasks(entry: ServerEntry, server: string): { entry: ServerEntry; labels: string[] } {
  const labels = new Set<string>();
  const standIn = (label: string): string => {
    labels.add(label);
    return placeholder(server, label);
  };
  const unlabelled = /(?<=^|[/=}:.])\*\*\*(?=$|[/?&#@$.\s"'])/g;
  const result = mapStrings(replaceMasks(entry, standIn), (text) => text.replace(unlabelled, () => standIn('TOKEN')));
  return { entry: result, labels: [...labels] };
}

/** Whether two entries run the same thing or connect to the same place, so that one may have the other's secrets. */
export function haveSameTarget(a: ServerEntry, b: ServerEntry): boolean {
  return targetOf(a) === targetOf(b);
}

/** Any other value may be a host or a module to load. Only keys and logging switches cannot redirect a server. */
export function steers([name, value]: [string, string]): boolean {
  return (
    !(isKeyLike(name) && !value.includes('://')) && !(/log|debug|verbose/i.test(name) && isEvidentlyPlain(name, value))
  );
}

function targetOf(entry: ServerEntry): string {
  const steering = (map: Record<string, string> = {}): Record<string, string> =>
    Object.fromEntries(Object.entries(map).filter(steers));
  return meaningOf({ ...entry, env: steering(entry.env), headers: steering(entry.headers), disabled: undefined });
}
