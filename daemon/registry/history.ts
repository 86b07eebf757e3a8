import { SkillgestureError } from '../../protocol/errors.ts';
import type { HistoryEntry } from '../../protocol/methods/skill-writes.ts';
import type { Caller } from '../caller.ts';
import { decodeCursor, encodeCursor, roomFor, takePage } from '../paging.ts';
import type { RecordTable, Revision } from '../store/records.ts';

const PAGE_ENTRIES = 200;
const LISTED_CHANGES = 20;

/** Names what differs between two states of a record. */
export type Differences<Fields> = (before: Fields, after: Fields) => string[];

/** A table in which a record may go on from the versions of another. Those are newest first. */
type Lineage<Fields> = RecordTable<Fields> & { inherited?(record: Revision<Fields>): Iterable<Revision<Fields>> };

/** The version of the part of a record that is meant. Nothing where the record has no such part. */
type VersionOf<Fields> = (state: Revision<Fields>) => number | undefined;

/** The keys whose values differ. */
export function differingKeys<Fields extends object>(
  before: Fields,
  after: Fields,
  keys = Object.keys(after) as (keyof Fields)[],
): string[] {
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key])).map(String);
}

/**
 * One page of the history of a record or, given `versionOf`, of one part of it, newest first.
 * An inherited version is no revision of this record, and is listed as revision 0.
 */
export function historyPage<Fields>(
  table: Lineage<Fields>,
  record: Revision<Fields>,
  differences: Differences<Fields>,
  caller: Caller,
  cursor?: string,
  { versionOf, limit = PAGE_ENTRIES }: { versionOf?: VersionOf<Fields>; limit?: number } = {},
): { history: HistoryEntry[]; nextCursor?: string } {
  type Step = { state: Revision<Fields>; before?: Revision<Fields> };
  // Positions among the inherited versions are negative.
  const from = Number(decodeCursor(cursor, 1)[0]) || Number.MAX_SAFE_INTEGER;
  const liveVersion = (state?: Revision<Fields>): number | undefined =>
    state && !state.deleted ? versionOf?.(state) : undefined;

  function* states(): Generator<Revision<Fields> | undefined> {
    if (from > 0) yield* table.history(record.id, from);
    for (const state of table.inherited?.(record) ?? []) if (from > 0 || state.revision <= -from) yield state;
    yield undefined;
  }

  function* steps(): Generator<Step> {
    let state: Revision<Fields> | undefined;
    for (const before of states()) {
      if (state && (!versionOf || liveVersion(state) !== liveVersion(before))) yield { state, before };
      state = before;
    }
  }

  const describe = ({ state, before }: Step): HistoryEntry => {
    const { id, action, by, via } = state;
    const isFirst = action === 'edit' && (!before || before.deleted);
    const isGone = versionOf && liveVersion(state) === undefined;
    return {
      revision: id === record.id ? state.revision : 0,
      version: liveVersion(state) ?? liveVersion(before) ?? state.version,
      action: isFirst ? 'create' : action,
      by,
      via,
      at: new Date(state.updatedAt).toISOString(),
      changed: before ? differences(before.fields, state.fields).slice(0, LISTED_CHANGES) : [],
      deleted: isGone || state.deleted,
    };
  };
  const { page, next } = takePage(steps(), describe, roomFor(caller), Math.min(limit, PAGE_ENTRIES));
  const position = next && next.state.revision * (next.state.id === record.id ? 1 : -1);
  return { history: page, nextCursor: next && encodeCursor(String(position)) };
}

/**
 * The state to go back to: the newest live one with this version or revision or, given neither, the newest that
 * differs from the record as it is now. For a deleted record that is the one before the delete.
 */
export function pastState<Fields>(
  table: Lineage<Fields>,
  record: Revision<Fields>,
  moment: { version?: number; revision?: number },
  differences: Differences<Fields>,
  versionOf?: VersionOf<Fields>,
): Revision<Fields> {
  const fits = (state: Revision<Fields>): boolean => {
    if (moment.revision !== undefined) return state.revision === moment.revision;
    if (moment.version !== undefined) return (versionOf ? versionOf(state) : state.version) === moment.version;
    return Boolean(record.deleted) || differences(state.fields, record.fields).length > 0;
  };
  const from =
    moment.revision ??
    (moment.version === undefined || versionOf ? undefined : lastUpTo(table, record, moment.version));
  for (const state of table.history(record.id, from)) if (!state.deleted && fits(state)) return state;
  const inherited = moment.revision === undefined && moment.version !== undefined && table.inherited?.(record);
  for (const state of inherited || []) if (!state.deleted && fits(state)) return state;
  const wanted = moment.revision === undefined ? `version ${moment.version}` : `revision ${moment.revision}`;
  const isUndo = moment.revision === undefined && moment.version === undefined;
  const message = `${record.name} has no ${isUndo ? 'earlier state' : `${wanted} with content`}. Its history lists what there is.`;
  throw new SkillgestureError('VERSION_NOT_FOUND', message);
}

/** The last revision whose version is at most this one. A record's version never falls, though a part's may. */
function lastUpTo<Fields>(table: RecordTable<Fields>, record: Revision<Fields>, version: number): number {
  let [low, high] = [0, record.revision];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    const [state] = table.history(record.id, middle);
    if (state && state.version > version) high = middle - 1;
    else low = middle;
  }
  return low;
}
