import { stem } from 'porter2';

export interface Word {
  /** As written, in lower case and without accents. */
  form: string;
  /** What the inflections of one word have in common. */
  stem: string;
  /** The stem's hash. */
  hash: number;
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
/** Too short to be a slice that keeps its whole text alive. */
const PLAIN_WORD = /^[A-Z]?[a-z]{1,11}$/;
const NON_ASCII = /[^ -~]/;
/** Latin, Greek and Cyrillic accents, Hebrew and Arabic vowel points, and variation selectors. */
const OPTIONAL_MARKS = /[\u0300-\u036f]|[\u0591-\u05c7]|[\u064b-\u065f]|[\ufe00-\ufe0f]/g;
const INFLECTED_ALPHABET = /^[\p{sc=Cyrl}\p{sc=Grek}]{5}/u;

/** Letters that have no accent to take off, as people type them who lack the key. */
const PLAIN_LETTERS: Record<string, string> = { ß: 'ss', ł: 'l', ı: 'i', ø: 'o', đ: 'd', æ: 'ae', œ: 'oe' };
const SPECIAL_LETTER = new RegExp(`[${Object.keys(PLAIN_LETTERS).join('')}]`, 'g');
/** "The" and "and", which Arabic and Hebrew join to the next word, and Arabic's plural and feminine endings. */
const JOINED_PARTICLES = /^(?:[وبفك]?ال|لل|[וה]+)(?=.{3})|(?<=.{3})(?:ات|ون|ين|ة)$/g;
const BRITISH_ISE = /(?<=...(?:[ai]l|[ai]m|[aeo]n|[aeo]r|[aei]t|om|rd|es)i|..ly)s(?=(?:e[sdr]?|ers|ing|ations?)$)/;
const BRITISH_OUR = /(?<=..[bilmnv]o)u(?=r(?:s|ed|ing|al|ites?)?$)/;

/** Longer runs are hashes and encoded data. */
const LONGEST_WORD = 64;
const MAY_BE_IN_WORD = Uint8Array.from({ length: 128 }, (_, unit) =>
  Number(/[a-z\d+#]/i.test(String.fromCharCode(unit))),
);

// Most of a text is words that were seen before. They are found by hash, in place, without making a string of each.
const WORD_SLOTS = 1 << 12;
const MOST_CACHED_WORDS = 6;
const cachedHashes = new Float64Array(WORD_SLOTS);
const cachedWords = new Array<Word[]>(WORD_SLOTS).fill([]);
/** For text that is one word or none: its hash, then its stem's or 0. With no objects to keep, it can be far larger. */
const STEM_SLOTS = 1 << 17;
const cachedStems = new Float64Array(2 * STEM_SLOTS);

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

function stemOf(form: string): string {
  if (!NON_ASCII.test(form)) return stem(form.replace(BRITISH_ISE, 'z').replace(BRITISH_OUR, ''));
  // Without a stemmer for the language, a word's first letters are a good stand-in for its stem.
  if (INFLECTED_ALPHABET.test(form)) return form.slice(0, 6).replace(/[аеиоуыьэюя]{1,2}$/, '');
  return form.replace(JOINED_PARTICLES, '');
}

/** The word that a lower-case, accent-free form stands for. */
export function toWord(form: string, fragment = false): Word {
  const root = stemOf(form);
  return { form, stem: root, hash: hashText(root), fragment };
}

/** Sixteen bits of a stem's hash: enough to tell neighbours apart within one document. */
export const codeOf = (hash: number): number => hash & 0xffff;

function spacedForms(run: string): string[] {
  if (run === '' || run.length > LONGEST_WORD) return [];
  const parts = MAY_BE_CAMEL.test(run) ? run.split(CAMEL_JOINT) : [run];
  return (parts.length > 1 ? [run, ...parts] : parts).map((part) =>
    part.toLowerCase().replace(SPECIAL_LETTER, (letter) => PLAIN_LETTERS[letter] ?? letter),
  );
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

function wordsOfToken(token: string): Word[] {
  if (PLAIN_WORD.test(token)) {
    const form = token.toLowerCase();
    return STOP_WORDS.has(form) ? [] : [toWord(form)];
  }
  // V8 keeps a whole text alive for as long as a slice of it is; joining its characters makes a copy.
  return ([...token].join('').match(RUN) ?? []).flatMap(wordsOfRun);
}

function wordsBetween(text: string, start: number, end: number): Word[] {
  const hash = hashText(text, start, end);
  const slot = hash & (WORD_SLOTS - 1);
  if (cachedHashes[slot] === hash) return cachedWords[slot] as Word[];
  const words = wordsOfToken(text.slice(start, end));
  if (words.length <= MOST_CACHED_WORDS) {
    cachedHashes[slot] = hash;
    cachedWords[slot] = words;
  }
  return words;
}

function endOfToken(text: string, start: number): number {
  const inWord = MAY_BE_IN_WORD;
  let end = start;
  for (; end < text.length; end++) {
    const unit = text.charCodeAt(end);
    if (unit < 128 && inWord[unit] === 0) break;
  }
  return end;
}

/** The words of a text that carry meaning, in order. `camelCase` gives the whole and then its parts. */
export function wordsOf(text: string): Word[] {
  const words: Word[] = [];
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = endOfToken(text, start);
    if (end > start) for (const word of wordsBetween(text, start, end)) words.push(word);
  }
  return words;
}

/** The `hash` of each of `wordsOf(text)`, several times faster. */
export function hashesOf(text: string): number[] {
  const hashes: number[] = [];
  for (let start = 0, end = 0; start < text.length; start = end + 1) {
    end = endOfToken(text, start);
    if (end === start) continue;
    const token = hashText(text, start, end);
    const at = 2 * (token & (STEM_SLOTS - 1));
    if (cachedStems[at] === token) {
      if (cachedStems[at + 1] !== 0) hashes.push(cachedStems[at + 1] as number);
      continue;
    }
    const words = wordsBetween(text, start, end);
    for (const { hash } of words) hashes.push(hash);
    if (words.length > 1) continue;
    cachedStems[at] = token;
    cachedStems[at + 1] = words[0]?.hash ?? 0;
  }
  return hashes;
}
