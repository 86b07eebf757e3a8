import { FEATURE, saturate } from './features.ts';
import { BestFirst } from './heap.ts';
import { POINT } from './postings.ts';
import { pairCode, parseQuery, type Query } from './query.ts';
import type { IndexedDocument, View } from './text-index.ts';

export interface Ranking<Found> {
  text: string;
  limit: number;
  /** What to return for a document, or nothing to leave it out. Asked in order of score, and only until the limit. */
  accept(key: string): Found | undefined;
  /** For documents that a model finds close to the query, how close, from 0 to 1. */
  similar?: ReadonlyMap<string, number>;
}

export interface Hit<Found> {
  found: Found;
  /** 1 for an exact name; otherwise between 0 and 1. */
  score: number;
}

/** How many of the best documents are read for phrases. */
const SECOND_PASS = 20;
const PAIR = { inHead: 4, saturation: 1.5, typicalLength: 800 };
/** Against the best lexical score. Measured only with a very small model, where more did harm. */
const SIMILARITY_WEIGHT = 0.3;
/** For a query of several words, a result this far below what the best one scored for its words is noise. */
const WEAKEST_SHARE = 0.1;
/** More evidence than one word of a long query can give. */
const CONVINCING = 1.6;
const HALF_SCORE = 10;
const LONGEST_NAME = 1000;

// Ranking is synchronous, so every search can use the same scratch space.
let totals = new Int32Array(0);
let candidates = new Uint32Array(0);
const PAIR_FILTER = (1 << 14) - 1;
const mayBePair = new Uint8Array(PAIR_FILTER + 1);

const wordScore = (document: number): number => (totals[2 * document] as number) / POINT;

function scoreWords(query: Query, view: View): void {
  const { length } = view.mask;
  if (candidates.length < length) {
    candidates = new Uint32Array(length * 2);
    totals = new Int32Array(length * 4);
  }
  totals.fill(0, 0, length * 2);
  for (const { list, weight, evidence } of query.clauses)
    view.index.postings.accumulate(list, weight, evidence, totals);
}

function addSimilarity(similar: ReadonlyMap<string, number>, query: Query, view: View): void {
  let best = POINT;
  for (const document of matches(query, view)) best = Math.max(best, totals[2 * document] as number);
  for (const [key, similarity] of similar) {
    const document = view.index.numberOf(key);
    if (document === undefined) continue;
    (totals[2 * document] as number) += SIMILARITY_WEIGHT * best * similarity;
    totals[2 * document + 1] = POINT;
  }
}

/** The view's documents for which the score (0) or the evidence (1) is at least this. */
function reaching(total: 0 | 1, least: number, { mask }: View): Uint32Array {
  const [found, scored, bar] = [candidates, totals, Math.ceil(least * POINT) | 0];
  let count = 0;
  // Which documents pass cannot be predicted, so this has no branch.
  for (let document = 0; document < mask.length; document++) {
    found[count] = document;
    count += ((bar - 1 - (scored[2 * document + total] as number)) >>> 31) & (mask[document] as number);
  }
  return found.subarray(0, count);
}

/** Once a skill shows that a query of several needs is about this library, one that serves a single need counts too. */
function matches({ enough, hasSeveralNeeds }: Query, view: View): Uint32Array {
  const proven = reaching(1, enough, view);
  if (!hasSeveralNeeds || proven.length >= SECOND_PASS) return proven;
  const convincing = proven.filter((document) => (totals[2 * document + 1] as number) >= CONVINCING * POINT);
  if (convincing.length === 0) return proven;
  const weakest = WEAKEST_SHARE * Math.max(...Array.from(convincing, wordScore));
  return Uint32Array.from(new Set([...proven, ...reaching(0, weakest, view)]));
}

function scorePairs(sequence: Uint16Array, { length, headLength }: IndexedDocument, pairs: Query['pairs']): number {
  const counts = new Map<number, number>();
  const [filter, last, codeOfPair] = [mayBePair, PAIR_FILTER | 0, pairCode];
  for (let at = 1, previous = sequence[0] ?? 0; at < length; at++) {
    const current = sequence[at] as number;
    const code = codeOfPair(previous, current);
    previous = current;
    if (filter[code & last] === 1 && pairs.has(code)) {
      counts.set(code, (counts.get(code) ?? 0) + (at < headLength ? PAIR.inHead : 1));
    }
  }
  const norm = (1 + length / PAIR.typicalLength) / 2;
  let score = 0;
  for (const [code, count] of counts) score += (pairs.get(code) ?? 0) * saturate(count / norm, PAIR.saturation);
  return score;
}

/** Documents with their scores, best first. Phrases only add, so the rest can follow the second pass unchanged. */
function* byScore(query: Query, view: View): Generator<[document: number, score: number]> {
  const queue = new BestFirst(matches(query, view), totals);
  const leaders: [number, number][] = [];
  for (const code of query.pairs.keys()) mayBePair[code & PAIR_FILTER] = 1;
  while (leaders.length < SECOND_PASS) {
    const document = queue.take();
    if (document === undefined) break;
    const indexed = view.index.documents[document] as IndexedDocument;
    const phrases = query.pairs.size > 0 ? scorePairs(view.index.sequenceOf(indexed), indexed, query.pairs) : 0;
    leaders.push([document, wordScore(document) + phrases]);
  }
  for (const code of query.pairs.keys()) mayBePair[code & PAIR_FILTER] = 0;
  yield* leaders.sort((one, other) => other[1] - one[1]);
  for (let document = queue.take(); document !== undefined; document = queue.take()) {
    yield [document, wordScore(document)];
  }
}

function exactlyNamed(text: string, view: View): number[] {
  if (text.length > LONGEST_NAME || FEATURE.name(text) === FEATURE.name('')) return [];
  return [FEATURE.ref(text), FEATURE.name(text)].flatMap((feature) =>
    view.documentsOf(feature).sort((one, other) => wordScore(other) - wordScore(one) || one - other),
  );
}

export function rank<Found>(view: View, { text, limit, accept, similar }: Ranking<Found>): Hit<Found>[] {
  const query = parseQuery(text, view);
  scoreWords(query, view);
  if (similar) addSimilarity(similar, query, view);

  const hits: Hit<Found>[] = [];
  const keyOf = (document: number): string => (view.index.documents[document] as IndexedDocument).key;
  const offer = (document: number, score: number): boolean => {
    const found = hits.length < limit ? accept(keyOf(document)) : undefined;
    if (found !== undefined) hits.push({ found, score });
    return found !== undefined;
  };
  const exact = new Set(exactlyNamed(text, view));
  const named = new Set([...exact].filter((document) => offer(document, 1)));
  let weakest = 0;
  for (const [document, score] of byScore(query, view)) {
    if (hits.length >= limit || score < weakest * (similar ? SIMILARITY_WEIGHT : 1)) break;
    if (score < weakest && !similar?.has(keyOf(document))) continue;
    const rounded = Math.min(0.999, Math.ceil(1000 * saturate(score, HALF_SCORE)) / 1000);
    const shown = exact.has(document) ? named.has(document) : offer(document, rounded);
    if (shown && query.pairs.size > 0) weakest ||= wordScore(document) * WEAKEST_SHARE;
  }
  return hits;
}
