import { LRUCache } from 'lru-cache';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import type { Library } from '../library.ts';
import { type Differences, differingKeys, historyPage } from '../registry/history.ts';
import { comparePrecedence, refOf } from '../registry/precedence.ts';
import { GLOBAL, type Revision } from '../store/records.ts';
import { groupIn } from './group-edits.ts';
import { type GroupFields, groupSlot } from './groups.ts';
import { type Address, addressOf, choose, manageable, missing, nodeRef, requireSubskill } from './lookup.ts';
import { ownedBy } from './nodes.ts';
import type { SkillFields, SkillRecord } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** The tombstone of an edit that was undone, so that what it was copied from shows again. */
export const REVERT_ACTION = 'undo';

/** Each entry of a page compares two lists of files, so a large skill has shorter pages. */
const FILES_PER_PAGE = 20_000;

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
  const { subskillId } = address;
  return {
    ref: nodeRef(record, subskillId),
    ...historyPage(library.skills, record, skillDifferences(library, subskillId), caller, args.cursor, {
      versionOf: subskillId ? versionOfNode(subskillId) : undefined,
      limit: Math.ceil(FILES_PER_PAGE / library.skills.filesOf(record.fields).length),
    }),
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
  if (!found) throw missing(view, address, scope);
  const { record } = found;
  if (record.fields.dir) {
    const message = `${refOf(record)} is read from ${record.fields.dir} and has no stored versions.`;
    throw new SkillgestureError('VERSION_NOT_FOUND', message);
  }
  if (address.subskillId && !everHad(view.library, record, address.subskillId))
    requireSubskill(record, address.subskillId);
  return found;
}

function everHad({ skills }: Library, record: SkillRecord, subskillId: string): boolean {
  const versionOf = versionOfNode(subskillId);
  for (const states of [skills.history(record.id), skills.inherited(record)])
    for (const state of states) if (versionOf(state) !== undefined) return true;
  return false;
}

/** What differs in the whole skill, or in one subskill. Versions alone, which a switch raises, are no difference. */
export function skillDifferences({ skills }: Library, subskillId?: string): Differences<SkillFields> {
  type States = Map<string, string>;
  const meant = ({ subskills }: SkillFields): SkillFields['subskills'] =>
    subskillId ? subskills.filter(({ id }) => id === subskillId) : subskills;
  const summaries = (fields: SkillFields): States =>
    new Map(meant(fields).map(({ id, title, description }) => [`subskill ${id}`, `${title}\0${description}`]));
  // A walk through the history meets each list of files twice.
  const recent = new LRUCache<string, States>({ max: 2 });
  const fileStates = (fields: SkillFields): States => {
    const [subskill] = subskillId ? meant(fields) : [];
    if (subskillId && !subskill) return new Map();
    const owns = subskill ? ownedBy(fields, subskill) : Boolean;
    const states =
      recent.get(fields.manifest) ??
      new Map(
        skills
          .filesOf(fields)
          .filter(({ path }) => owns(path))
          .map((file) => [file.path, `${file.hash}${file.executable}${file.mimeType}`]),
      );
    recent.set(fields.manifest, states);
    return states;
  };
  const inEither = (after: States, before: States): string[] => [
    ...[...before.keys()].filter((key) => before.get(key) !== after.get(key)),
    ...[...after.keys()].filter((key) => !before.has(key)),
  ];
  return (before, after) => {
    // Every change to a subskill raises its version, so most states need no look at their files.
    if (subskillId && meant(before)[0]?.version === meant(after)[0]?.version) return [];
    return [
      ...(subskillId ? [] : differingKeys(before, after, ['title', 'description', 'global'])),
      ...inEither(summaries(after), summaries(before)),
      ...(before.manifest === after.manifest ? [] : inEither(fileStates(after), fileStates(before))),
    ];
  };
}

export function versionOfNode(subskillId: string | undefined): (state: SkillRecord) => number | undefined {
  return (state) => (subskillId ? state.fields.subskills.find(({ id }) => id === subskillId) : state)?.version;
}
