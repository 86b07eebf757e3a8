import { LRUCache } from 'lru-cache';
import type { Args, Result } from '../../protocol/methods.ts';
import { roomFor, takePage } from '../paging.ts';
import { parseAddress } from './lookup.ts';
import { listEntry } from './present.ts';
import type { SeenSkill, SkillView } from './view.ts';

export type ListFilter = Omit<Args<'skills.list'>, 'offset' | 'limit'>;

interface Position {
  name: string;
  /** The offset of the first listed entry with that name. */
  offset: number;
}

/** Where recent pages ended. Without these, walking a list by offsets would take quadratic time. */
const bookmarks = new LRUCache<string, Position>({ max: 256 });

export function listSkills(view: SkillView, args: Args<'skills.list'>): Result<'skills.list'> {
  const { name, offset, limit } = args;
  const bookmarkKey = (at: number): string => [view.library.store.generation, listKey(view, args), at].join('\0');

  function* entries(): Generator<{ seen: SeenSkill; position: Position }> {
    let position = bookmarks.get(bookmarkKey(offset)) ?? { name: '', offset: 0 };
    let at = position.offset;
    for (const seen of name === undefined ? view.all(position.name) : withName(view, name)) {
      if (!isListed(view, args, seen)) continue;
      if (seen.record.name !== position.name) position = { name: seen.record.name, offset: at };
      if (at++ >= offset) yield { seen, position };
    }
  }

  const { page, next } = takePage(entries(), ({ seen }) => listEntry(view, seen), roomFor(view.caller), limit);
  if (next) bookmarks.set(bookmarkKey(offset + page.length), next.position);
  return { workspace: view.workspace, skills: page, next_offset: next ? offset + page.length : null };
}

/** Equal for two lists that draw on the same records and pick among them alike. */
export function listKey(view: SkillView, filter: ListFilter): string {
  return [view.key, wantedState(filter), filter.include_shadowed, filter.include_global, filter.name].join('\0');
}

/** Applies all of the filter but its `name`. */
export function isListed(view: SkillView, filter: ListFilter, seen: SeenSkill): boolean {
  if ((seen.shadowedBy && !filter.include_shadowed) || (seen.tier === 4 && !filter.include_global)) return false;
  const wantsOn = wantedState(filter);
  return wantsOn === undefined || wantsOn === !view.offReason(seen);
}

function wantedState({ enabled, include_disabled }: ListFilter): boolean | undefined {
  return enabled ?? (include_disabled ? undefined : true);
}

export function withName(view: SkillView, name: string): SeenSkill[] {
  const { groupId, skillId } = parseAddress(view, name);
  return view.named(skillId).filter(({ record }) => !groupId || record.group === groupId);
}
