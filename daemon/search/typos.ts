import { FEATURE } from './features.ts';
import type { View } from './text-index.ts';
import { toWord, type Word } from './words.ts';

const ALPHABETS = ['abcdefghijklmnopqrstuvwxyz', 'абвгдежзиклмнопрстуфхцчшщъыьэюя', 'αβγδεζηθικλμνξοπρςστυφχψω'];
const CORRECTABLE = /^\p{L}[\p{L}\p{M}]{2,23}$/u;
/** Below these lengths, one such edit mostly leads to another real word. */
const SHORTEST_FOR_ANY_EDIT = 5;
const SHORTEST_FOR_FIRST_LETTER = 6;

/** Every spelling that is one slip away: two letters swapped, or one letter doubled, added, dropped or replaced. */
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
  return found;
}

/** The commonest word of the view's names and descriptions that is one slip away from this one. */
export function correct(word: Word, view: View): Word | undefined {
  if (word.fragment || !CORRECTABLE.test(word.form)) return undefined;
  let best: string | undefined;
  let bestCount = 0;
  for (const form of neighbours(word.form)) {
    const count = view.count(view.index.postings.find(FEATURE.form(form)));
    if (count > bestCount) [best, bestCount] = [form, count];
  }
  return best === undefined ? undefined : toWord(best);
}
