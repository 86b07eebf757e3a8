import { joinCompound, splitCompound } from './compounds.ts';
import { FEATURE } from './features.ts';
import type { View } from './text-index.ts';
import { correct, isDistinctive } from './typos.ts';
import { codeOf, type Word, wordsOf } from './words.ts';

/** One postings list to add up. */
interface Clause {
  list: number;
  /** How many documents of the view it has. */
  count: number;
  weight: number;
  /** How far being in the list goes to show that a document is about the query. */
  evidence: number;
}

export interface Query {
  clauses: Clause[];
  /** The evidence that a result needs: above 0, and at most 1. */
  enough: number;
  /** Whether it is long enough to ask for several things, of which a skill may serve only one. */
  hasSeveralNeeds: boolean;
  /** The length of the query, as a vector of its words' weights. Scores divided by it compare across queries. */
  norm: number;
  /** The weight of each pair of neighbouring words, by `pairCode`. */
  pairs: Map<number, number>;
}

const WEIGHT = { head: 0.75, form: 0.1, part: 0.2, pair: 1.8, corrected: 0.7 };
/** People say what they want first and add details later: the first word counts double, this one half as much again. */
const LEAD_WORDS = 20;
/** A word that every skill has must still weigh enough to be told from rounding. */
const LEAST_RARITY = 0.05;
const SEVERAL_NEEDS_WORDS = 5;
const MOST_CHARACTERS = 10_000;
const MOST_WORDS = 1000;
/** In a longer query, other words find the skill. Exact spellings add nothing, and joined or partial words match by chance. */
const MOST_KEYWORDS = 8;
const MOST_CORRECTIONS = 4;
/** A match in the body alone must cover this much of the query, or as much as this many words that no skill has. */
const ENOUGH_SHARE = 0.55;
const ENOUGH_RARE_WORDS = 2;
/** A word of the name or description is this much more evidence, and at least half of a query's words suffice there. */
const HEAD_EVIDENCE = 2;
/** In a library of five skills no word is rare, so evidence is judged as if there were this many more. */
const IMAGINED_DOCUMENTS = 200;
/** Postings read for a query, per document of the view. Past that, its commonest words are dropped. */
const BUDGET = { base: 3, perClause: 0.02, most: 8 };
const SMALLEST_BUDGET = 20_000;

export function pairCode(first: number, second: number): number {
  return (Math.imul(first, 16_381) + second) | 0;
}

const emphasisAt = (position: number): number => 1 + LEAD_WORDS / (LEAD_WORDS + position);

interface Term {
  word: Word;
  position: number;
  corrected: boolean;
}

function termsOf(words: Word[], view: View): Term[] {
  const isKnown = (feature: number): boolean => view.countOf(feature) > 0;
  let attempts = 0;
  return words.flatMap((word, position) => {
    const suspect = !word.fragment && !isKnown(word.hash) && !isKnown(FEATURE.part(word.form));
    if (!suspect || attempts++ >= MOST_CORRECTIONS) return { word, position, corrected: false };
    const correction = correct(word, view);
    if (correction) return { word: correction, position, corrected: true };
    return (splitCompound(word, view) ?? [word]).map((part) => ({ word: part, position, corrected: false }));
  });
}

function joinedTerms(words: Word[], view: View): Term[] {
  return words.slice(1).flatMap((second, position) => {
    const word = joinCompound(words[position] as Word, second, view);
    return word ? [{ word, position, corrected: true }] : [];
  });
}

function pairsOf(terms: Term[]): Map<number, number> {
  const pairs = new Map<number, number>();
  for (const [at, { word, position }] of terms.entries()) {
    const next = terms[at + 1]?.word;
    if (!next || next.stem === word.stem) continue;
    const code = pairCode(codeOf(word.hash), codeOf(next.hash));
    if (!pairs.has(code)) pairs.set(code, WEIGHT.pair * emphasisAt(position));
  }
  return pairs;
}

function rarity(count: number, among: number): number {
  return Math.max(LEAST_RARITY, Math.log(1 + (among - count + 0.5) / (count + 0.5)));
}

/** Each distinct word with its evidence. A joined word says again what its halves do, so it asks for no more. */
function withEvidence(terms: Term[], joined: Term[], view: View): [Term, number][] {
  const distinct = new Map<string, Term>();
  for (const term of [...terms, ...joined]) if (!distinct.has(term.word.stem)) distinct.set(term.word.stem, term);
  const among = view.size + IMAGINED_DOCUMENTS;
  const rarest = rarity(1, among);
  const masses = [...distinct.values()].map((term): [Term, number] => {
    const count = view.countOf(term.word.hash);
    if (count > 0) return [term, rarity(count, among)];
    // An unknown fragment is mostly the end of one word and the start of the next.
    return [term, term.word.fragment && term.word.form.length > 1 ? rarest / 3 : rarest];
  });
  const total = masses.reduce((sum, [term, mass]) => sum + (joined.includes(term) ? 0 : mass), 0);
  const enough = Math.min(ENOUGH_SHARE * total, ENOUGH_RARE_WORDS * rarest);
  return masses.map(([term, mass]) => [term, mass / enough]);
}

function withinBudget(all: Clause[], view: View): Pick<Query, 'clauses' | 'enough'> {
  const perDocument = Math.min(BUDGET.most, BUDGET.base + BUDGET.perClause * all.length);
  let budget = Math.max(SMALLEST_BUDGET, perDocument * view.size);
  const clauses: Clause[] = [];
  let enough = 1;
  for (const clause of all.sort((one, other) => other.weight / other.count - one.weight / one.count)) {
    budget -= clause.count;
    if (budget >= 0) clauses.push(clause);
    // Every document is credited with what a dropped list would have shown of the average one.
    else enough -= (clause.evidence * clause.count) / view.size;
  }
  return { clauses, enough: Math.max(enough, Number.MIN_VALUE) };
}

export function parseQuery(text: string, view: View): Query {
  const words = wordsOf(text.slice(0, MOST_CHARACTERS)).slice(0, MOST_WORDS);
  const terms = termsOf(words, view);
  const isKeywords = words.length <= MOST_KEYWORDS;
  const weighed = withEvidence(terms, isKeywords ? joinedTerms(words, view) : [], view);
  const clauses: Clause[] = [];
  let squares = 0;
  for (const [{ word, position, corrected }, share] of weighed) {
    const emphasis = emphasisAt(position) * (corrected ? WEIGHT.corrected : 1);
    /** Gives the feature's rarity, or 0 if no document has it. */
    const add = (feature: number, weight: number, evidence: number): number => {
      const list = view.index.postings.find(feature);
      const count = view.count(list);
      if (count === 0) return 0;
      const rare = rarity(count, view.size);
      clauses.push({ list, count, weight: weight * emphasis * rare, evidence });
      return rare;
    };
    // A short word's correction is a guess, so by itself it does not make a result of a longer query.
    const headShare =
      corrected && !isDistinctive(word) ? share / 4 : HEAD_EVIDENCE * Math.max(share, 1 / weighed.length);
    const rare = Math.max(add(word.hash, 1, share), add(FEATURE.head(word.stem), WEIGHT.head, headShare));
    if (isKeywords) add(FEATURE.form(word.form), WEIGHT.form, 0);
    if (isKeywords || rare === 0 || word.fragment) add(FEATURE.part(word.form), WEIGHT.part, share);
    squares += (emphasisAt(position) * (rare || rarity(1, view.size))) ** 2;
  }
  return {
    ...withinBudget(clauses, view),
    hasSeveralNeeds: weighed.length >= SEVERAL_NEEDS_WORDS,
    norm: Math.sqrt(squares) || 1,
    pairs: pairsOf(terms),
  };
}
