import { LRUCache } from 'lru-cache';
import type { Args, Result } from '../../protocol/methods.ts';
import { roomFor, takePage } from '../paging.ts';
import { parseAddress } from './lookup.ts';
import { listEntry } from './present.ts';
import type { SeenSkill, SkillView } from './view.ts';

interface Position {
  name: string;
  /** The offset of the first listed entry with that name. */
  offset: number;
}

/** Where recent pages ended. Without these, walking a list by offsets would take quadratic time. */
const bookmarks = new LRUCache<string, Position>({ max: 256 });

export function listSkills(view: SkillView, args: Args<'skills.list'>): Result<'skills.list'> {
  const { name, enabled, include_disabled, include_shadowed, include_global, offset, limit } = args;
  const wantsOn = enabled ?? (include_disabled ? undefined : true);
  const bookmarkKey = (at: number): string =>
    [view.library.store.generation, view.key, wantsOn, include_shadowed, include_global, name, at].join('\0');

  function* entries(): Generator<{ seen: SeenSkill; position: Position }> {
    let position = bookmarks.get(bookmarkKey(offset)) ?? { name: '', offset: 0 };
    let at = position.offset;
    for (const seen of name === undefined ? view.all(position.name) : withName(view, name)) {
      if ((seen.shadowedBy && !include_shadowed) || (seen.tier === 4 && !include_global)) continue;
      if (wantsOn !== undefined && wantsOn === Boolean(view.offReason(seen))) continue;
      if (seen.record.name !== position.name) position = { name: seen.record.name, offset: at };
      if (at++ >= offset) yield { seen, position };
    }
  }

  const { page, next } = takePage(entries(), ({ seen }) => listEntry(view, seen), roomFor(view.caller), limit);
  if (next) bookmarks.set(bookmarkKey(offset + page.length), next.position);
  return { workspace: view.workspace, skills: page, next_offset: next ? offset + page.length : null };
}

function withName(view: SkillView, name: string): SeenSkill[] {
  const { groupId, skillId } = parseAddress(view, name);
  return view.named(skillId).filter(({ record }) => !groupId || record.group === groupId);
}
