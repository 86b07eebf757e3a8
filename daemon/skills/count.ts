import { LRUCache } from 'lru-cache';
import type { Caller } from '../caller.ts';
import { pace } from '../folders/pace.ts';
import type { Library } from '../library.ts';
import { Queue } from '../queue.ts';
import { compareKeys } from '../registry/order.ts';
import type { Revision } from '../store/records.ts';
import type { GroupFields } from './groups.ts';
import { isListed, type ListFilter, listKey, withName } from './list.ts';
import { SkillView } from './view.ts';

const NAMES_A_STRETCH = 32;
/** A list that has missed more changes than this is counted afresh. */
const CHANGES_KEPT = 1000;

/** The names from `from` up to the next stretch's. It has no `count` until they are counted as they now are. */
interface Stretch {
  from: string;
  count?: number;
}

interface Tally {
  stretches: Stretch[];
  /** How many of all the changes its stretches have been told of. */
  changesSeen: number;
  turns: Queue;
}

/**
 * The lengths of whole lists of stored skills. Shadowing and switches act within one name, so a write makes only the
 * stretch around that name stale. Shares and associations are part of a view's key.
 */
export class SkillCounts {
  private readonly tallies = new LRUCache<string, Tally>({ max: 256 });
  /** The names of the latest changes, oldest first. */
  private readonly changed: string[] = [];
  private changes = 0;

  constructor(private readonly library: Library) {
    library.skills.on('committed', ({ name }) => this.noteChange(name));
    library.skillSwitches.on('committed', (ref) => this.noteChange(ref.split('/')[1] ?? ''));
    library.groups.on('committed', (group) => {
      const [before] = library.groups.history(group.id, group.revision - 1);
      // Any name may have a skill in the group.
      if (isOff(group) !== isOff(before)) this.tallies.clear();
    });
  }

  /** For a caller who sees no folders on disk. It includes every write that was acknowledged before the call. */
  async of(caller: Caller, filter: ListFilter): Promise<number> {
    const view = await SkillView.open(this.library, caller);
    if (filter.name !== undefined) {
      return withName(view, filter.name).filter((seen) => isListed(view, filter, seen)).length;
    }
    const key = listKey(view, filter);
    const tally = this.tallies.get(key) ?? { stretches: [{ from: '' }], changesSeen: this.changes, turns: new Queue() };
    this.tallies.set(key, tally);
    return tally.turns.add(() => {
      this.markStale(tally);
      return total(view, filter, tally.stretches);
    });
  }

  private noteChange(name: string): void {
    this.changes++;
    if (this.changed.push(name) > 2 * CHANGES_KEPT) this.changed.splice(0, CHANGES_KEPT);
  }

  private markStale(tally: Tally): void {
    const missed = this.changes - tally.changesSeen;
    tally.changesSeen = this.changes;
    if (missed > CHANGES_KEPT) tally.stretches = [{ from: '' }];
    else for (const name of this.changed.slice(this.changed.length - missed)) forgetCount(tally.stretches, name);
  }
}

function isOff(group: Revision<GroupFields> | undefined): boolean {
  return group !== undefined && !group.deleted && !group.fields.enabled;
}

function forgetCount(stretches: Stretch[], name: string): void {
  let [low, high] = [0, stretches.length];
  while (high - low > 1) {
    const middle = (low + high) >>> 1;
    if (compareKeys(stretches[middle]?.from ?? '', name) <= 0) low = middle;
    else high = middle;
  }
  delete stretches[low]?.count;
}

/** Counts the stale stretches on the way. What one holds beyond its share becomes the next. */
async function total(view: SkillView, filter: ListFilter, stretches: Stretch[]): Promise<number> {
  let sum = 0;
  for (const [at, stretch] of stretches.entries()) {
    if (stretch.count === undefined) {
      await pace();
      const { count, rest } = countFrom(view, filter, stretch.from, stretches[at + 1]?.from);
      stretch.count = count;
      if (rest) stretches.splice(at + 1, 0, { from: rest });
    }
    sum += stretch.count;
  }
  return sum;
}

function countFrom(view: SkillView, filter: ListFilter, from: string, end?: string): { count: number; rest?: string } {
  let [count, names] = [0, 0];
  for (const name of view.names(from, view.shelves, [])) {
    if (end !== undefined && compareKeys(name, end) >= 0) break;
    // A name whose first write is not yet acknowledged may come up empty, and could not begin a stretch.
    if (name && names++ === NAMES_A_STRETCH) return { count, rest: name };
    for (const seen of view.named(name)) if (isListed(view, filter, seen)) count++;
  }
  return { count };
}
