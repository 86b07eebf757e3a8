import { toId } from '../../protocol/ids.ts';
import type { Steps } from '../folders/pace.ts';
import { Tally } from './tally.ts';
import { codeOf, hashesOf, hashText, type Word, wordsOf } from './words.ts';

export interface SearchText {
  /** What the document is called. A query that is one of these puts it first. */
  names: string[];
  /** Its full address, such as `group/name`, which is ahead even of a name. */
  ref: string;
  description: string;
  body: string;
}

export interface Analysis {
  /** How strongly the document has each feature, from 0 to 1. */
  features: Tally;
  /** The codes of its first words, in order, for finding phrases. */
  codes: number[];
  /** How many of the codes are name and description. */
  headLength: number;
}

/** The kinds of key in the index. A word's own `hash` stands for the word anywhere in the document. */
export const FEATURE = {
  /** The stem, in the name or description. */
  head: (stem: string): number => hashText(`^${stem}`),
  /** The very spelling, in the name or description. A typo is corrected to one of these first. */
  form: (form: string): number => hashText(`=${form}`),
  /** The start of a word in the name, or one ideograph of the name or description. */
  part: (part: string): number => hashText(`<${part}`),
  name: (name: string): number => hashText(`@${toId(name)}`),
  ref: (ref: string): number => hashText(`/${ref.split('/').map(toId).join('/')}`),
};

/**
 * BM25F. Typical lengths are constants rather than averages over the library, so that a document's weights are final
 * when it is added and depend on no other document.
 */
const NAME = { weight: 8, typicalLength: 3, lengthEffect: 0.5 };
const DESCRIPTION = { weight: 6, typicalLength: 40, lengthEffect: 0.5 };
const BODY = { typicalLength: 800, lengthEffect: 0.75 };
const SATURATION = 6;
const HEAD_SATURATION = 1.2;
/** Of a head feature, the part that goes to how much of the name the word is. */
const NAME_SHARE = 2 / 3;

const SHORTEST_PART = 4;
const LONGEST_SEQUENCE = 2048;
const PASSAGE = /.{1,2000}\S{0,64}/gs;
const IDEOGRAPH = /\p{sc=Han}/gu;

export const saturate = (count: number, half: number): number => count / (count + half);

function lengthNorm(field: typeof BODY, length: number): number {
  return 1 - field.lengthEffect + (field.lengthEffect * length) / field.typicalLength;
}

function tally(counts: Tally, words: Word[], amount: number): void {
  for (const { hash } of words) counts.add(hash, amount);
}

function addHeadFeatures(features: Tally, name: Word[], description: Word[]): void {
  const counts = new Map(name.map(({ stem }) => [stem, 1 / lengthNorm(NAME, name.length)]));
  const nameStems = new Set(counts.keys());
  const once = 1 / lengthNorm(DESCRIPTION, description.length);
  for (const { stem } of description) counts.set(stem, (counts.get(stem) ?? 0) + once);
  for (const { stem, form, fragment } of [...name, ...description]) {
    const strength = saturate(counts.get(stem) ?? 0, HEAD_SATURATION);
    const ofName = nameStems.has(stem) ? 1 / nameStems.size : 0;
    features.set(FEATURE.head(stem), (1 - NAME_SHARE) * strength + NAME_SHARE * ofName);
    features.set(FEATURE.form(form), strength);
    if (fragment) for (const ideograph of form.match(IDEOGRAPH) ?? []) features.set(FEATURE.part(ideograph), strength);
  }
  for (const { form } of name) {
    for (let end = SHORTEST_PART; end < form.length; end++) {
      features.set(FEATURE.part(form.slice(0, end)), end / form.length);
    }
  }
}

function addPassage(counts: Tally, codes: number[], hashes: number[]): void {
  for (let at = 0; at < hashes.length; at++) {
    counts.add(hashes[at] as number, 1);
    if (codes.length < LONGEST_SEQUENCE) codes.push(codeOf(hashes[at] as number));
  }
}

function saturateCounts({ values }: Tally, norm: number): void {
  for (let at = 0; at < values.length; at++) values[at] = saturate((values[at] as number) / norm, SATURATION);
}

/** An id and a title mostly say the same thing, which must not count twice. */
function nameWords(names: string[]): Word[] {
  return [...new Map(names.flatMap(wordsOf).map((word) => [word.stem, word])).values()];
}

export function* analyse(text: SearchText): Steps<Analysis> {
  const name = nameWords(text.names);
  const [lead = ''] = text.description.match(PASSAGE) ?? [];
  const description = wordsOf(lead);
  const codes = [...name, ...description].map(({ hash }) => codeOf(hash));
  const headLength = codes.length;

  const features = new Tally();
  let bodyLength = 0;
  // What a description says after its first passage counts as body.
  for (const [passage] of `${text.description.slice(lead.length)}\n${text.body}`.matchAll(PASSAGE)) {
    const hashes = hashesOf(passage);
    addPassage(features, codes, hashes);
    bodyLength += hashes.length;
    yield;
  }

  const bodyNorm = lengthNorm(BODY, bodyLength);
  tally(features, name, (bodyNorm * NAME.weight) / lengthNorm(NAME, name.length));
  tally(features, description, (bodyNorm * DESCRIPTION.weight) / lengthNorm(DESCRIPTION, description.length));
  saturateCounts(features, bodyNorm);
  addHeadFeatures(features, name, description);
  for (const exact of text.names) features.set(FEATURE.name(exact), 1);
  features.set(FEATURE.ref(text.ref), 1);
  return { features, codes, headLength };
}
