import { FEATURE } from './features.ts';
import type { View } from './text-index.ts';
import { toWord, type Word } from './words.ts';

const SHORTEST_HALF = 3;
const LONGEST_COMPOUND = 30;

const isInHead = ({ stem }: Word, view: View): boolean => view.countOf(FEATURE.head(stem)) > 0;

/** `finetune` as `fine` and `tune`, if a name or description has both. */
export function splitCompound({ form }: Word, view: View): Word[] | undefined {
  if (form.length > LONGEST_COMPOUND) return undefined;
  const documentsWith = ({ stem }: Word): number[] => view.documentsOf(FEATURE.head(stem));
  for (let at = SHORTEST_HALF; at <= form.length - SHORTEST_HALF; at++) {
    if (view.countOf(FEATURE.form(form.slice(0, at))) === 0) continue;
    const [first, second] = [toWord(form.slice(0, at)), toWord(form.slice(at))];
    if (first.stem === second.stem || !isInHead(second, view)) continue;
    const withFirst = new Set(documentsWith(first));
    if (documentsWith(second).some((document) => withFirst.has(document))) {
      return [first, second];
    }
  }
  return undefined;
}

/** `web` and `hooks` as `webhooks`, if a name or description spells it so. */
export function joinCompound(first: Word, second: Word, view: View): Word | undefined {
  if (first.fragment || Math.min(first.form.length, second.form.length) < SHORTEST_HALF) return undefined;
  const spellings = [second.form, second.stem, `${second.form}s`].map((end) => first.form + end);
  const form = spellings.find((spelling) => view.countOf(FEATURE.form(spelling)) > 0);
  return form === undefined ? undefined : toWord(form);
}
