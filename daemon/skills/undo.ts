import { SkillgestureError } from '../../protocol/errors.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { changeBy, requireRole } from '../caller.ts';
import { differingKeys, pastState } from '../registry/history.ts';
import { refOf } from '../registry/precedence.ts';
import { checkVersion } from '../registry/versions.ts';
import { type Draft, describeRecord, describeWrite, draftOf, editSkill, requireWritable, storeDraft } from './draft.ts';
import { groupRecord, inScope, REVERT_ACTION, recordWithHistory, skillDifferences, versionOfNode } from './history.ts';
import { addressOf, choose, missing, nodeRef, requireManaged, requireSubskill } from './lookup.ts';
import { continueVersions, ownedBy } from './nodes.ts';
import { numberSubskills } from './put.ts';
import { COPY_ACTION, type SkillFields, type SkillRecord } from './table.ts';
import type { SkillView } from './view.ts';

export async function deleteSkill(view: SkillView, args: Args<'node.delete'>): Promise<Result<'node.delete'>> {
  const { store, skills } = view.library;
  const address = addressOf(view, args.ref);
  if (address.subskillId) return deleteSubskill(view, requireManaged(view, address).record, address.subskillId, args);
  const tombstone = await store.write(() => {
    const live = inScope(view, address, args.scope).filter(({ record }) => !record.deleted);
    const record = choose(view, address, live)?.record;
    if (!record) throw missing(view, address, args.scope);
    if (record.fields.dir) {
      const message = `${refOf(record)} is read from ${record.fields.dir}. Switch it off, or delete that folder yourself.`;
      throw new SkillgestureError('INVALID_INPUT', message);
    }
    requireWritable(view, record);
    checkVersion(refOf(record), args.expectedVersion, record.version);
    return skills.remove(record, changeBy(view.caller, 'delete'));
  });
  const uncovered = view.winner(tombstone.group, tombstone.name);
  return {
    kind: 'skill',
    ref: nodeRef(tombstone),
    deleted: true,
    version: tombstone.version,
    catalogRevision: store.counter('catalogRevision'),
    note: uncovered && `The name now means ${describeRecord(uncovered)}.`,
  };
}

async function deleteSubskill(
  view: SkillView,
  parent: SkillRecord,
  id: string,
  args: Args<'node.delete'>,
): Promise<Result<'node.delete'>> {
  const target = { groupId: parent.group, skillId: parent.name, scope: args.scope };
  let version = 0;
  const { record } = await editSkill(view, target, {
    action: `delete subskill ${id}`,
    keepsVersion: true,
    apply(base) {
      if (!base) throw missing(view, target);
      version = requireSubskill(base.record, id).version;
      checkVersion(`${refOf(parent)}/${id}`, args.expectedVersion, version);
      return withoutSubskill(base.draft, id);
    },
  });
  return { kind: 'subskill', ref: nodeRef(record, id), deleted: true, version, ...describeWrite(view, record) };
}

export async function restoreSkill(view: SkillView, args: Args<'node.restore'>): Promise<Result<'node.restore'>> {
  const { library, caller } = view;
  const { store, skills, groups } = library;
  const address = addressOf(view, args.ref);
  const { subskillId } = address;
  const versionOf = versionOfNode(subskillId);
  const { written, past } = await store.write(() => {
    const { record } = recordWithHistory(view, address, args.scope);
    requireWritable(view, record);
    checkVersion(refOf(record), args.expectedVersion, (record.deleted ? undefined : versionOf(record)) ?? 0);
    const past = pastState(
      skills,
      record,
      args,
      skillDifferences(library, subskillId),
      subskillId ? versionOf : undefined,
    );
    const isUndo = args.version === undefined && args.revision === undefined && !subskillId && !record.deleted;
    // Undoing the first edit of a pushed or ambient skill takes the copy away, so later pushes and saves show again.
    if (
      isUndo &&
      past.action === COPY_ACTION &&
      view.named(record.name).some((seen) => seen.shadowedBy?.id === record.id)
    ) {
      return { past, written: skills.remove(record, changeBy(caller, REVERT_ACTION)) };
    }
    const change = changeBy(
      caller,
      `restore ${subskillId ? `subskill ${subskillId} to ` : ''}version ${versionOf(past) ?? 0}`,
    );
    if (!groups.find(record.group)) requireRole(caller, 'admin', `bring back the group ${record.group}`);
    groups.ensure(record.group, change);
    const restored = subskillId && !record.deleted ? withPastSubskill(view, record, past, subskillId) : past.fields;
    const fields = continueVersions(record.fields, {
      ...restored,
      subskills: numberSubskills(library, restored, record),
    });
    const version = subskillId && !record.deleted ? record.version : record.version + 1;
    return { past, written: skills.put(record, fields, change, { version }) };
  });
  const shown = written.deleted ? view.winner(written.group, written.name) : undefined;
  return {
    kind: subskillId ? 'subskill' : 'skill',
    ref: nodeRef(written, subskillId),
    version: versionOf(shown?.record ?? written) ?? 0,
    restoredFrom: versionOf(past) ?? 0,
    ...describeWrite(view, shown?.record ?? written),
    ...(shown && { note: `The edit is gone, and the name means ${describeRecord(shown)} again.` }),
  };
}

export function restoreGroup(
  view: SkillView,
  groupId: string,
  args: Args<'node.restore'>,
): Promise<Result<'node.restore'>> {
  const { store, groups } = view.library;
  requireRole(view.caller, 'admin', 'restore a group');
  return store.write(() => {
    const record = groupRecord(view.library, groupId);
    checkVersion(`The group ${groupId}`, args.expectedVersion, record.deleted ? 0 : record.version);
    const past = pastState(groups, record, args, differingKeys);
    const { version } = groups.put(record, past.fields, changeBy(view.caller, `restore version ${past.version}`));
    return {
      kind: 'group',
      ref: { groupId },
      version,
      restoredFrom: past.version,
      catalogRevision: store.counter('catalogRevision'),
    };
  });
}

function withoutSubskill(draft: Draft, id: string): Draft {
  const subskill = draft.subskills.find((candidate) => candidate.id === id);
  if (!subskill) return draft;
  const owns = ownedBy(draft, subskill);
  const subskills = draft.subskills.filter((other) => other !== subskill);
  return { ...draft, subskills, files: draft.files.filter(({ path }) => !owns(path)) };
}

function withPastSubskill(view: SkillView, record: SkillRecord, past: SkillRecord, id: string): SkillFields {
  const { skills } = view.library;
  const draft = withoutSubskill(draftOf(record.fields, skills.filesOf(record.fields)), id);
  const subskill = past.fields.subskills.find((candidate) => candidate.id === id);
  if (!subskill) return storeDraft(view, draft);
  const owns = ownedBy(past.fields, subskill);
  const files = skills.filesOf(past.fields).filter(({ path }) => owns(path));
  return storeDraft(view, { ...draft, subskills: [...draft.subskills, subskill], files: [...draft.files, ...files] });
}
