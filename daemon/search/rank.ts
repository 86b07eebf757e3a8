import { FEATURE, saturate } from './features.ts';
import { type Closeness, Fusion, SIMILARITY_WEIGHT } from './fusion.ts';
import { pairCode, parseQuery, type Query } from './query.ts';
import type { IndexedDocument, View } from './text-index.ts';
import { Totals } from './totals.ts';

export interface Ranking<Found> {
  text: string;
  limit: number;
  /** What to return for a document, or nothing to leave it out. Asked in order of score, and only until the limit. */
  accept(key: string): Found | undefined;
  closeness?: Closeness;
}

export interface Hit<Found> {
  found: Found;
  /** 1 for an exact name; otherwise between 0 and 1. */
  score: number;
}

/** How many of the best documents are read for phrases. */
const SECOND_PASS = 20;
const PAIR = { inHead: 4, saturation: 1.5, typicalLength: 800 };
/** Each further look for the best documents keeps this many times more. */
const WIDENING = 8;
/** For a query of several words, a result this far below what the best one scored for its words is noise. */
const WEAKEST_SHARE = 0.1;
/** Of the query's norm, the score that is shown as 0.5. About there, the first result is right as often as not. */
const HALF_SCORE = 0.7;
const LONGEST_NAME = 1000;

// Ranking is synchronous, so every search can use the same scratch space.
const PAIR_FILTER = (1 << 14) - 1;
const mayBePair = new Uint8Array(PAIR_FILTER + 1);

/** Those past the `expected` cost more. A wider look may find a document that an earlier one should have. */
function* bestFirst(results: Totals | Fusion, expected: number): Generator<number, undefined> {
  let given = new Set<number>();
  for (let count = expected; ; count *= WIDENING) {
    const best = results.best(count);
    for (const document of best) if (!given.has(document)) yield document;
    if (best.length < count) return;
    given = new Set([...given, ...best]);
  }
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
function* byScore(
  totals: Totals,
  { pairs }: Query,
  { index }: View,
  fusion?: Fusion,
): Generator<[document: number, score: number]> {
  const results = bestFirst(fusion ?? totals, SECOND_PASS);
  const leaders: [number, number][] = [];
  for (const code of pairs.keys()) mayBePair[code & PAIR_FILTER] = 1;
  while (leaders.length < SECOND_PASS) {
    const document = results.next().value;
    if (document === undefined) break;
    const indexed = index.documents[document] as IndexedDocument;
    const phrases = pairs.size > 0 ? scorePairs(index.sequenceOf(indexed), indexed, pairs) : 0;
    leaders.push([document, totals.scoreOf(document) + phrases]);
  }
  for (const code of pairs.keys()) mayBePair[code & PAIR_FILTER] = 0;
  yield* leaders.sort((one, other) => other[1] - one[1]);
  for (const document of results) yield [document, totals.scoreOf(document)];
}

function exactlyNamed(text: string, totals: Totals, view: View, fusion?: Fusion): number[] {
  if (text.length > LONGEST_NAME) return [];
  const name = FEATURE.name(text);
  if (name === FEATURE.name('')) return [];
  return [FEATURE.ref(text), name].flatMap((feature) => {
    const documents = view.documentsOf(feature);
    for (const document of documents) fusion?.settle(document);
    return documents.sort((one, other) => totals.scoreOf(other) - totals.scoreOf(one) || one - other);
  });
}

export function rank<Found>(view: View, { text, limit, accept, closeness }: Ranking<Found>): Hit<Found>[] {
  const query = parseQuery(text, view);
  const totals = new Totals(query, view);
  const fusion = closeness && new Fusion(closeness, totals, view.mask, SECOND_PASS, query.norm);

  const hits: Hit<Found>[] = [];
  const keyOf = (document: number): string => (view.index.documents[document] as IndexedDocument).key;
  const offer = (document: number, score: number): boolean => {
    const found = hits.length < limit ? accept(keyOf(document)) : undefined;
    if (found !== undefined) hits.push({ found, score });
    return found !== undefined;
  };
  const exact = new Set(exactlyNamed(text, totals, view, fusion));
  const named = new Set([...exact].filter((document) => offer(document, 1)));
  let weakest = 0;
  for (const [document, score] of byScore(totals, query, view, fusion)) {
    if (hits.length >= limit || score < weakest * (fusion ? SIMILARITY_WEIGHT : 1)) break;
    if (score < weakest && !fusion?.isClose(document)) continue;
    const rounded = Math.min(0.99, Math.ceil(100 * saturate(score / query.norm, HALF_SCORE)) / 100);
    const shown = exact.has(document) ? named.has(document) : offer(document, rounded);
    if (shown && query.pairs.size > 0) weakest ||= totals.scoreOf(document) * WEAKEST_SHARE;
  }
  return hits;
}
