import MiniSearch from 'minisearch';
import { stem } from 'porter2';
import { eng } from 'stopword';
import { serve } from './serve.mjs';

const STOP_WORDS = new Set(eng);

const index = new MiniSearch({
  fields: process.argv.slice(2),
  processTerm(term) {
    const word = term.toLowerCase();
    return STOP_WORDS.has(word) ? null : stem(word);
  },
});

serve({
  add(skill) {
    const began = performance.now();
    index.add(skill);
    return performance.now() - began;
  },
  collectGarbage: () => globalThis.gc(),
  search(query) {
    const best = index.search(query).slice(0, 10);
    return best.map(({ id }) => id);
  },
});
