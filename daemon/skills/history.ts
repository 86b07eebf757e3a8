import { SkillgestureError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { hashFiles } from '../folders/files.ts';
import type { Library } from '../library.ts';
import { type Differences, differingKeys, historyPage } from '../registry/history.ts';
import { comparePrecedence, refOf } from '../registry/precedence.ts';
import { GLOBAL, type Revision } from '../store/records.ts';
import { groupIn } from './group-edits.ts';
import { type GroupFields, groupSlot } from './groups.ts';
import { type Address, addressOf, choose, manageable, missing, nodeRef } from './lookup.ts';
import { ownedBy } from './nodes.ts';
import type { SkillFields, SkillRecord } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** The tombstone of an edit that was undone, so that what it was copied from shows again. */
export const REVERT_ACTION = 'undo';

export function nodeHistory(view: SkillView, args: Args<'node.history'>): Result<'node.history'> {
  const { library, caller } = view;
  const groupId = groupIn(args.ref);
  if (groupId) {
    return {
      ref: { groupId },
      ...historyPage(library.groups, groupRecord(library, groupId), differingKeys, caller, args.cursor),
    };
  }
  const address = addressOf(view, args.ref);
  const { record } = recordWithHistory(view, address, args.scope);
  return {
    ref: nodeRef(record, address.subskillId),
    ...historyPage(library.skills, record, skillDifferences(library), caller, args.cursor),
  };
}

export function groupRecord({ groups }: Library, groupId: string): Revision<GroupFields> {
  const record = groups.at(groupSlot(groupId));
  if (record) return record;
  groups.require(groupId);
  throw new SkillgestureError('VERSION_NOT_FOUND', `The group ${groupId} has never been changed.`);
}

/** The records that a scope narrows an address to, best first. */
export function inScope(view: SkillView, address: Address, scope: SkillScope | undefined): SeenSkill[] {
  const scopeOf = ({ workspace, user }: SkillRecord): SkillScope =>
    workspace === GLOBAL ? 'global' : user ? 'user' : 'workspace';
  return manageable(view, address, view.records(address.skillId)).filter(
    ({ record }) => !scope || scopeOf(record) === scope,
  );
}

/** The record whose past the caller means: the winner, or one above it whose delete is more recent than its last change. */
export function recordWithHistory(view: SkillView, address: Address, scope: SkillScope | undefined): SeenSkill {
  const candidates = inScope(view, address, scope);
  const winner = choose(
    view,
    address,
    candidates.filter(({ record }) => !record.deleted),
  );
  const [tombstone] = candidates
    .filter((seen) => seen.record.deleted && (!winner || comparePrecedence(seen, winner) < 0))
    .sort((a, b) => b.record.updatedAt - a.record.updatedAt);
  const isStored = winner && !winner.record.fields.dir;
  const found = tombstone && !(isStored && winner.record.updatedAt > tombstone.record.updatedAt) ? tombstone : winner;
  if (!found) throw missing(view, address);
  if (!found.record.fields.dir) return found;
  const message = `${refOf(found.record)} is read from ${found.record.fields.dir} and has no stored versions.`;
  throw new SkillgestureError('VERSION_NOT_FOUND', message);
}

/** What differs in the whole skill, or in one subskill. Versions alone, which a switch raises, are no difference. */
export function skillDifferences({ skills }: Library, subskillId?: string): Differences<SkillFields> {
  const summaries = ({ subskills }: SkillFields): Record<string, string[]> =>
    Object.fromEntries(subskills.map(({ id, title, description }) => [`subskill ${id}`, [title, description]]));
  const fileStates = (fields: SkillFields): Record<string, string> => {
    const subskill = fields.subskills.find(({ id }) => id === subskillId);
    const files = subskillId && !subskill ? [] : skills.filesOf(fields);
    const own = subskill ? files.filter(({ path }) => ownedBy(fields, subskill)(path)) : files;
    return Object.fromEntries(own.map((file) => [file.path, hashFiles([file])]));
  };
  const inEither = <Value>(before: Record<string, Value>, after: Record<string, Value>): string[] =>
    differingKeys(before, after, Object.keys({ ...before, ...after }));
  return (before, after) => [
    ...(subskillId ? [] : differingKeys(before, after, ['title', 'description', 'global'])),
    ...inEither(summaries(before), summaries(after)).filter((key) => !subskillId || key === `subskill ${subskillId}`),
    ...(before.contentHash === after.contentHash ? [] : inEither(fileStates(before), fileStates(after))),
  ];
}

export function versionOfNode(subskillId: string | undefined): (state: SkillRecord) => number | undefined {
  return (state) => (subskillId ? state.fields.subskills.find(({ id }) => id === subskillId) : state)?.version;
}
