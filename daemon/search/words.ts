import { stem } from 'porter2';

export interface Word {
  /** As written, in lower case and without accents. */
  form: string;
  /** What the inflections of one word have in common. */
  stem: string;
  /** Sixteen bits of the stem's hash: enough to tell neighbours apart within one document. */
  code: number;
  /** Characters cut from a script that is written without spaces, so it may straddle two real words. */
  fragment: boolean;
}

const STOP_WORDS = new Set(
  `a about above after again all also am an and any are aren as at be because been before being below between both but
  by can could d did didn do does doesn doing don down during each few for from further had has have having he help her
  here hers him his how i if in into is isn it its itself just let like ll m may me might more most must my myself need
  no nor not of off on once only or other our ours out over own please re s same she should so some such t than that the
  their theirs them then there these they this those through to too under until up us ve very want was we were what when
  where which while who whom why will with would you your yours
  一个 一下 什么 可以 如何 帮我 怎么 怎样 我们 我想 请问 这个 需要 して した しま する です ます`.split(/\s+/),
);

const UNSPACED = '\\p{scx=Han}\\p{scx=Hira}\\p{scx=Kana}\\p{sc=Hang}\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}';
const UNSPACED_RUN = new RegExp(`([${UNSPACED}]+)`, 'u');
const RUN = /[CFcf](?:\+\+|#)|[\p{L}\p{M}\p{N}]+/gu;
const CAMEL_JOINT = /(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;
const MAY_BE_CAMEL = /.\p{Lu}/u;
const NON_ASCII = /[^ -~]/;
/** Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and variation selectors. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
const INFLECTED_ALPHABET = /^[\p{sc=Cyrl}\p{sc=Grek}]{5}/u;

/** Longer runs are hashes and encoded data. */
const LONGEST_WORD = 64;
const MAY_BE_IN_WORD = Uint8Array.from({ length: 128 }, (_, unit) =>
  Number(/[a-z\d+#]/i.test(String.fromCharCode(unit))),
);

// Most of a text is words that were seen before. They are found by hash, in place, without making a string of each.
const CACHE_SLOTS = 1 << 15;
const MOST_CACHED_WORDS = 6;
const cachedHashes = new Float64Array(CACHE_SLOTS);
const cachedWords = new Array<Word[]>(CACHE_SLOTS).fill([]);

/** A 53-bit hash, wide enough to stand in for the text itself. Never zero. */
export function hashText(text: string, start = 0, end = text.length): number {
  let low = 0x811c9dc5;
  let high = end - start;
  for (let i = start; i < end; i++) {
    const unit = text.charCodeAt(i);
    low = Math.imul(low ^ unit, 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ unit, 0x9e3779b1);
  }
  return (high >>> 11) * 2 ** 32 + ((low ^ (low >>> 15)) >>> 0) || 1;
}

/** The word that a lower-case, accent-free form stands for. */
export function toWord(form: string, fragment = false): Word {
  // Without a stemmer for the language, a word's first letters are a good stand-in for its stem.
  const root = INFLECTED_ALPHABET.test(form) ? form.slice(0, 6).replace(/[аеиоуыьэюя]{1,2}$/, '') : stem(form);
  return { form, stem: root, code: hashText(root) & 0xffff, fragment };
}

function spacedForms(run: string): string[] {
  if (run === '' || run.length > LONGEST_WORD) return [];
  const parts = MAY_BE_CAMEL.test(run) ? run.split(CAMEL_JOINT) : [run];
  return (parts.length > 1 ? [run, ...parts] : parts).map((part) => part.toLowerCase().replaceAll('ß', 'ss'));
}

function characterPairs(run: string): string[] {
  const characters = [...run];
  return characters.length === 1 ? characters : characters.slice(1).map((second, i) => characters[i] + second);
}

function wordsOfRun(run: string): Word[] {
  const pieces = NON_ASCII.test(run)
    ? run.normalize('NFKD').replace(OPTIONAL_MARKS, '').normalize('NFC').split(UNSPACED_RUN)
    : [run];
  const words: Word[] = [];
  for (const [position, piece] of pieces.entries()) {
    const fragment = position % 2 === 1;
    for (const form of fragment ? characterPairs(piece) : spacedForms(piece)) {
      if (!STOP_WORDS.has(form)) words.push(toWord(form, fragment));
    }
  }
  return words;
}

function wordsBetween(text: string, start: number, end: number): Word[] {
  const hash = hashText(text, start, end);
  const slot = hash & (CACHE_SLOTS - 1);
  if (cachedHashes[slot] === hash) return cachedWords[slot] as Word[];
  // V8 keeps a whole text alive for as long as a slice of it is; joining its characters makes a copy.
  const words = ([...text.slice(start, end)].join('').match(RUN) ?? []).flatMap(wordsOfRun);
  if (words.length <= MOST_CACHED_WORDS) {
    cachedHashes[slot] = hash;
    cachedWords[slot] = words;
  }
  return words;
}

/** The words of a text that carry meaning, in order. `camelCase` gives the whole and then its parts. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  let start = 0;
  for (let at = 0; at <= text.length; at++) {
    const unit = at < text.length ? text.charCodeAt(at) : 0;
    if (unit >= MAY_BE_IN_WORD.length || MAY_BE_IN_WORD[unit] === 1) continue;
    if (at > start) for (const word of wordsBetween(text, start, at)) words.push(word);
    start = at + 1;
  }
  return words;
}
