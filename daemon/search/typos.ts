import { FEATURE } from './features.ts';
import type { View } from './text-index.ts';
import { hashText, toWord, type Word } from './words.ts';

const ALPHABETS = ['abcdefghijklmnopqrstuvwxyz', 'абвгдежзиклмнопрстуфхцчшщъыьэюя', 'αβγδεζηθικλμνξοπρςστυφχψω'];
const CORRECTABLE = /^\p{L}[\p{L}\p{M}]{2,23}$/u;
/** Below these lengths, one such edit mostly leads to another real word. */
const SHORTEST_FOR_ANY_EDIT = 5;
const SHORTEST_FOR_FIRST_LETTER = 6;
const SHORTEST_DISTINCTIVE = 7;
/** Plurals and cases in languages that are not stemmed. */
const ENDINGS = ['en', 'er', 'es', 'em', 'ar', 'or', 'ie', 'ow'];

/** Every spelling that is one slip away: two letters swapped, one letter doubled, added, dropped or replaced, or another ending. */
function neighbours(form: string): string[] {
  const alphabet = ALPHABETS.find((letters) => letters.includes(form.charAt(0))) ?? '';
  const found: string[] = [];
  for (let at = 0; at <= form.length; at++) {
    const [before, letter, after] = [form.slice(0, at), form.charAt(at), form.slice(at + 1)];
    if (after !== '') found.push(before + after.charAt(0) + letter + after.slice(1));
    if (letter === after.charAt(0)) found.push(before + after);
    if (at === 0 && form.length < SHORTEST_FOR_FIRST_LETTER) continue;
    if (form.length + 1 < SHORTEST_FOR_ANY_EDIT) continue;
    for (const other of alphabet) found.push(before + other + letter + after);
    if (form.length < SHORTEST_FOR_ANY_EDIT || letter === '') continue;
    found.push(before + after);
    for (const other of alphabet) found.push(before + other + after);
  }
  if (form.length < SHORTEST_DISTINCTIVE) return found;
  for (const ending of ENDINGS) found.push(form.endsWith(ending) ? form.slice(0, -ending.length) : form + ending);
  return found;
}

function commonest(forms: string[], featureOf: (form: string) => number, view: View): string | undefined {
  let best: string | undefined;
  let bestCount = 0;
  for (const form of forms) {
    const count = view.countOf(featureOf(form));
    if (count > bestCount) [best, bestCount] = [form, count];
  }
  return best;
}

/** Whether a word is long enough that a real word one slip away is hardly ever a coincidence. */
export function isDistinctive({ form }: Word): boolean {
  return form.length >= SHORTEST_DISTINCTIVE;
}

/** The view's commonest word that is one slip away: of names and descriptions, or else, for a long word, of bodies. */
export function correct(word: Word, view: View): Word | undefined {
  if (word.fragment || !CORRECTABLE.test(word.form)) return undefined;
  const inHead = commonest(neighbours(word.form), FEATURE.form, view);
  const best =
    inHead ??
    (word.stem.length >= SHORTEST_DISTINCTIVE
      ? commonest(neighbours(word.stem), (stem) => hashText(stem), view)
      : undefined);
  return best === undefined ? undefined : toWord(best);
}
