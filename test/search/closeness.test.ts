import { describe, expect, test, vi } from 'vitest';
import { QueryCloseness } from '../../daemon/search/semantic/closeness.ts';
import { VectorTable } from '../../daemon/search/semantic/vector-table.ts';
import { cosine, quantise } from '../../daemon/search/semantic/vectors.ts';
import { TextIndex } from '../../daemon/search/text-index.ts';
import { randomNumbers } from '../bench/support/generated.mjs';
import { finish, names } from './library.ts';

const SKILLS = 2000;
const TOPICS = 50;
const QUERIES = Array.from({ length: 20 }, (_, topic) => topic);

/** Vectors gather in topics, all lean one way, and vary most in their first dimensions. */
async function library(dimensions) {
  const noise = (random) => Float32Array.from({ length: dimensions }, (_, at) => (random() - 0.5) / (1 + at) ** 0.25);
  const [lean, ...topics] = Array.from({ length: TOPICS + 1 }, (_, seed) => noise(randomNumbers(seed)));
  const random = randomNumbers(-2);
  const near = (topic) => quantise(noise(random).map((value, at) => value + lean[at] + topics[topic][at]));
  const [index, table] = [new TextIndex(), new VectorTable()];
  function add(key, vector, audience = 'all') {
    const gist = index.documents.length + 1;
    const text = { names: [key], ref: key, description: `word${gist % 31}`, body: '' };
    finish(index.put({ key, fingerprint: 1, gist, audience }, text));
    table.set(gist, vector);
  }
  for (let at = 0; at < SKILLS; at++) add(`skill${at}`, near(at % TOPICS), at % 7 === 0 ? 'few' : 'all');
  await vi.waitUntil(() => [...table.all.keys()].every((gist) => table.sketches.rowOf(gist) > 0), 20_000);

  function search(query, text, { audiences = ['all'], ...options } = {}) {
    const closeness = new QueryCloseness(query, cosine(query, quantise(lean)) ** 2, table, index.view(audiences));
    const compared = new Set();
    const of = (document) => closeness.of(document);
    const counted = { of: (document) => compared.add(document) && of(document), ceilings: () => closeness.ceilings() };
    return {
      found: names(index, text, { audiences, ...options, closeness: counted }),
      exact: names(index, text, {
        audiences,
        ...options,
        closeness: { of, ceilings: () => index.documents.map(() => Infinity) },
      }),
      compared: compared.size,
    };
  }
  return { index, near, add, search };
}

describe.each([64, 300])('sketches of %i dimensions', async (dimensions) => {
  const { index, near, add, search } = await library(dimensions);

  test.each([
    ['no word in common', 'xylophone', {}],
    ['words in common', 'word3 word4', {}],
    ['most skills switched off', 'xylophone', { accept: (key) => (/3\d$/.test(key) ? key : undefined) }],
  ])('find what an exact scan finds, with %s', (_, text, options) => {
    const results = QUERIES.map((topic) => search(near(30 + (topic % 10)), text, options));
    const wanted = results.flatMap(({ found, exact }) => exact.map((key) => found.includes(key)));
    expect(wanted.length).toBeGreaterThan(150);
    expect(wanted.filter(Boolean).length / wanted.length).toBeGreaterThanOrEqual(0.99);
  });

  test('spare most comparisons', () => {
    const compared = QUERIES.reduce((sum, topic) => sum + search(near(topic), 'xylophone').compared, 0);
    expect(compared / QUERIES.length).toBeLessThan(SKILLS / 4);
  });

  test('are not used for a caller with few skills', () => {
    const { found, exact, compared } = search(near(0), 'xylophone', { audiences: ['few'] });
    expect([found, compared]).toEqual([exact, index.view(['few']).size]);
  });

  test('follow an edit and a deletion at once', () => {
    const query = near(1);
    expect(search(query, 'xylophone').found).not.toContain('skill2');
    add('skill2', query);
    expect(search(query, 'xylophone').found[0]).toBe('skill2');
    index.remove('skill2');
    expect(search(query, 'xylophone').found).not.toContain('skill2');
  });
});
