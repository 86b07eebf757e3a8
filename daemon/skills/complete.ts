import type { Args, Result } from '../../protocol/methods.ts';
import { shorten, takePage } from '../paging.ts';
import { refOf } from '../registry/precedence.ts';
import type { SkillRecord } from './table.ts';
import type { SkillView } from './view.ts';

/** More than a shell's menu is good for. Each further letter asks again. */
const OFFERED = 200;
const DESCRIPTION_CHARS = 200;
/** No name holds it, so `stem + LAST` sorts after every name that starts with `stem`. */
const LAST = '\u{10ffff}';

/** Each skill's bare name if that starts with the prefix, else its ref if that does. */
export function completeSkill(view: SkillView, { prefix }: Args<'skills.complete'>): Result<'skills.complete'> {
  const byRef = view.library.groups
    .list()
    .filter(({ id }) => prefix && (`${id}/`.startsWith(prefix) || prefix.startsWith(`${id}/`)))
    .flatMap(({ id }) => inGroup(view, id, prefix.slice(id.length + 1)))
    .filter(({ name }) => !name.startsWith(prefix));
  return {
    candidates: [...startingWith(view, prefix), ...byRef].map((record) => ({
      value: record.name.startsWith(prefix) ? record.name : refOf(record),
      description: shorten(record.fields.description, DESCRIPTION_CHARS),
    })),
  };
}

/** A small group is read whole, which spares passing the names of all the others. */
function inGroup(view: SkillView, group: string, prefix: string): SkillRecord[] {
  const { page, next } = takePage(view.inTreeOrder(group), ({ record }) => record, Number.POSITIVE_INFINITY, OFFERED);
  return next ? startingWith(view, prefix, group) : page.filter(({ name }) => name.startsWith(prefix));
}

/**
 * The first matches and, if there are more, a few that break what those have in common. A shell types whatever all
 * candidates start with, and that must be no more than all matches do.
 */
function startingWith(view: SkillView, prefix: string, group?: string): SkillRecord[] {
  function* matches(from: string): Generator<SkillRecord> {
    for (const { record, shadowedBy } of view.all(from)) {
      if (!record.name.startsWith(prefix)) return;
      if (!shadowedBy && (!group || record.group === group)) yield record;
    }
  }
  const { page, next } = takePage(matches(prefix), (record) => record, Number.POSITIVE_INFINITY, OFFERED);
  for (let further = next; further; ) {
    page.push(further);
    [further] = matches(commonStart(page[0]?.name ?? '', further.name) + LAST);
  }
  return page;
}

function commonStart(a: string, b: string): string {
  const [ours, theirs] = [[...a], [...b]];
  const differing = ours.findIndex((char, at) => char !== theirs[at]);
  return differing < 0 ? a : ours.slice(0, differing).join('');
}
