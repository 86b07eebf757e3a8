import { SkillgestureError } from '../../protocol/errors.ts';
import type { HistoryEntry } from '../../protocol/methods/skill-writes.ts';
import type { Caller } from '../caller.ts';
import { decodeCursor, encodeCursor, roomFor, takePage } from '../paging.ts';
import type { RecordTable, Revision } from '../store/records.ts';

const PAGE_ENTRIES = 200;
const LISTED_CHANGES = 20;

/** Names what differs between two states of a record. */
export type Differences<Fields> = (before: Fields, after: Fields) => string[];

/** The keys whose values differ. */
export function differingKeys<Fields extends object>(
  before: Fields,
  after: Fields,
  keys = Object.keys(after) as (keyof Fields)[],
): string[] {
  return keys.filter((key) => JSON.stringify(before[key]) !== JSON.stringify(after[key])).map(String);
}

/** One page of a record's history, newest first. */
export function historyPage<Fields>(
  table: RecordTable<Fields>,
  { id }: Revision<Fields>,
  differences: Differences<Fields>,
  caller: Caller,
  cursor?: string,
): { history: HistoryEntry[]; nextCursor?: string } {
  const [from] = decodeCursor(cursor, 1);
  const describe = ({
    revision,
    version,
    action,
    by,
    via,
    updatedAt,
    deleted,
    fields,
  }: Revision<Fields>): HistoryEntry => {
    const [before] = table.history(id, revision - 1);
    const changed = before ? differences(before.fields, fields).slice(0, LISTED_CHANGES) : [];
    const isFirst = action === 'edit' && (!before || before.deleted);
    return {
      revision,
      version,
      action: isFirst ? 'create' : action,
      by,
      via,
      at: new Date(updatedAt).toISOString(),
      changed,
      deleted,
    };
  };
  const { page, next } = takePage(
    table.history(id, Number(from) || undefined),
    describe,
    roomFor(caller),
    PAGE_ENTRIES,
  );
  return { history: page, nextCursor: next && encodeCursor(String(next.revision)) };
}

/**
 * The state to go back to: the newest live one with this version or revision or, given neither, the newest that
 * differs from the record as it is now. For a deleted record that is the one before the delete.
 */
export function pastState<Fields>(
  table: RecordTable<Fields>,
  record: Revision<Fields>,
  moment: { version?: number; revision?: number },
  differences: Differences<Fields>,
  versionOf: (state: Revision<Fields>) => number | undefined = (state) => state.version,
): Revision<Fields> {
  const fits = (state: Revision<Fields>): boolean => {
    if (moment.revision !== undefined) return state.revision === moment.revision;
    if (moment.version !== undefined) return versionOf(state) === moment.version;
    return Boolean(record.deleted) || differences(state.fields, record.fields).length > 0;
  };
  for (const state of table.history(record.id)) if (!state.deleted && fits(state)) return state;
  const wanted = moment.revision === undefined ? `version ${moment.version}` : `revision ${moment.revision}`;
  const isUndo = moment.revision === undefined && moment.version === undefined;
  const message = `${record.name} has no ${isUndo ? 'earlier state' : `${wanted} with content`}. Its history lists what there is.`;
  throw new SkillgestureError('VERSION_NOT_FOUND', message);
}
