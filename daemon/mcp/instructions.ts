import { setTimeout as delay } from 'node:timers/promises';
import { LRUCache } from 'lru-cache';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import { shorten } from '../paging.ts';
import { refOf } from '../registry/precedence.ts';
import { bestTierFirst } from '../skills/offered.ts';
import { type SeenSkill, SkillView } from '../skills/view.ts';

/** With the tool list, this stays within the context budget of every profile. */
const NAMED_BYTES = 1100;
const MOST_NAMED = 120;
const DESCRIPTION_CHARS = 70;
/** Counting further would make an agent's start grow with the library. */
const COUNTED_EXACTLY = 1000;

/** Thousands of ambient skills take longer to read, and Codex leaves out a server that takes a second to answer. */
const PATIENCE_MS = 600;

const WHEN_TO_SEARCH =
  "This server holds the user's library of skills: tested instructions, scripts and conventions for particular tasks. Before you start a task, and whenever it turns to a new tool, format or domain, call skills_search with a description of it. If a result fits, read it with skill_read and follow it. No set-up call is needed.";

const written = new LRUCache<string, string>({ max: 256 });

/** Tells an agent when to search, names the project's skills and then others while there is room, and counts the rest. */
export async function instructionsFor(library: Library, caller: Caller): Promise<string> {
  const opening = SkillView.open(library, caller);
  const view = opening instanceof Promise ? await unlessSlow(opening) : opening;
  if (!view) return WHEN_TO_SEARCH;
  const key = [
    library.store.generation,
    view.key,
    caller.local?.client,
    caller.local?.client && caller.local.folder,
  ].join('\0');
  const instructions = written.get(key) ?? write(view);
  written.set(key, instructions);
  return instructions;
}

function unlessSlow(opening: Promise<SkillView>): Promise<SkillView | undefined> {
  return Promise.race([opening, delay(PATIENCE_MS, undefined, { ref: false })]);
}

function write(view: SkillView): string {
  const offered: SeenSkill[] = [];
  const stored = storedCount(view);
  const mostNeeded = stored > COUNTED_EXACTLY ? MOST_NAMED : stored;
  for (const seen of bestTierFirst(view)) {
    if (!seen.record.fields.manualOnly && offered.push(seen) > mostNeeded) break;
  }
  if (offered.length === 0)
    return `${WHEN_TO_SEARCH}\nIt has no skills for this project yet; some may be added while you work.`;

  const own = offered.filter((seen) => seen.tier < 4);
  // Descriptions help most, but not at the price of leaving one of the project's skills unnamed.
  const isDescribed = (skills: SeenSkill[], room: number): boolean =>
    skills.length < 40 && bytes(skills.map(described)) <= room;
  const ownLabels = fit(own.map(isDescribed(own, NAMED_BYTES) ? described : label), NAMED_BYTES);
  const room = ownLabels.length < own.length ? 0 : NAMED_BYTES - bytes(ownLabels);
  const others = offered.slice(own.length);
  const otherLabels = fit(others.map(isDescribed(others, room) ? described : label), room);

  const named = ownLabels.length + otherLabels.length;
  const rest = offered.length > mostNeeded ? `Up to ${stored - named}` : offered.length - named;
  return [
    WHEN_TO_SEARCH,
    ownLabels.length > 0 && `This project's skills: ${ownLabels.join('; ')}`,
    otherLabels.length > 0 && `Skills for every project: ${otherLabels.join('; ')}`,
    rest !== 0 && `${rest} more skills are not named here; skills_search finds them.`,
  ]
    .filter(Boolean)
    .join('\n');
}

function label({ record }: SeenSkill): string {
  return record.group === DEFAULT_GROUP ? record.name : refOf(record);
}

/** A description may be a stranger's, so it stays on its line. */
function described(seen: SeenSkill): string {
  const description = shorten(
    seen.record.fields.description.slice(0, 200).replace(/[\s\p{C}]+/gu, ' '),
    DESCRIPTION_CHARS,
  );
  return description ? `${label(seen)} (${description})` : label(seen);
}

function bytes(labels: string[]): number {
  return labels.reduce((sum, text) => sum + Buffer.byteLength(JSON.stringify(text)), 0);
}

function fit(labels: string[], room: number): string[] {
  let used = 0;
  const tooMany = labels.findIndex((text) => {
    used += bytes([text]);
    return used > room;
  });
  return tooMany < 0 ? labels : labels.slice(0, tooMany);
}

/** Counts shadowed and switched-off records too. */
function storedCount({ library, shelves, roots }: SkillView): number {
  const counts = [...shelves.map((shelf) => library.skills.count(shelf)), ...roots.map((root) => root.byName.size)];
  return counts.reduce((sum, count) => sum + count, 0);
}
