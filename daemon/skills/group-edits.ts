import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { NodeRef } from '../../protocol/methods/skill-reads.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { changeBy, requireRole } from '../caller.ts';
import { roomFor, takePage } from '../paging.ts';
import { checkVersion } from '../registry/versions.ts';
import { groupSlot } from './groups.ts';
import { findManaged } from './lookup.ts';
import { treeNode } from './present.ts';
import { nameInTreeKey } from './table.ts';
import { titleOfNew } from './upsert.ts';
import type { SkillView } from './view.ts';

/** The group that a ref names, if it names no more than a group. */
export function groupIn(ref: NodeRef | string): string | undefined {
  return typeof ref !== 'string' && !ref.skillId && !ref.subskillId ? ref.groupId : undefined;
}

export async function upsertGroup(view: SkillView, args: Args<'group.upsert'>): Promise<Result<'group.upsert'>> {
  const { store, groups, skills } = view.library;
  const { id } = args;
  const { group, created } = await store.write(() => {
    const before = groups.find(id);
    checkVersion(`The group ${id}`, args.expectedVersion, before?.version ?? 0);
    const fields = {
      title: args.name ?? before?.name ?? titleOfNew(args),
      description: args.description ?? before?.description ?? '',
      enabled: args.enabled ?? before?.enabled ?? true,
    };
    groups.put(groupSlot(id), fields, changeBy(view.caller, 'edit'));
    return { group: groups.require(id), created: !before?.version };
  });
  const names = new Set(
    view.shelves.flatMap((shelf) => [...skills.treeKeys(shelf, id)].slice(0, 501).map(nameInTreeKey)),
  );
  const members = [...names].flatMap((skillId) => findManaged(view, { groupId: id, skillId }) ?? []);
  const { page, next } = takePage(members, (seen) => treeNode(view, seen), roomFor(view.caller, group), 500);
  return {
    group: { ...group, skills: page, skillsOmitted: next && true },
    created,
    catalogRevision: store.counter('catalogRevision'),
  };
}

export function setGroupEnabled(
  view: SkillView,
  groupId: string,
  args: Args<'node.setEnabled'>,
): Promise<Result<'node.setEnabled'>> {
  const { store, groups } = view.library;
  const { enabled } = args;
  requireRole(view.caller, 'admin', 'switch a group');
  if (args.scope && args.scope !== 'global') {
    throw new SkillgestureError(
      'INVALID_INPUT',
      'scope: a group is switched everywhere. Switch its skills for one workspace.',
    );
  }
  return store.write(() => {
    const { name: title, description, version: before } = groups.require(groupId);
    checkVersion(`The group ${groupId}`, args.expectedVersion, before);
    const change = changeBy(view.caller, enabled ? 'enable' : 'disable');
    const { version } = groups.put(groupSlot(groupId), { title, description, enabled }, change);
    return { kind: 'group', ref: { groupId }, enabled, version, catalogRevision: store.counter('catalogRevision') };
  });
}

/** A group goes only once it is empty in every workspace: its skills may be other projects'. */
export function deleteGroup(
  view: SkillView,
  groupId: string,
  args: Args<'node.delete'>,
): Promise<Result<'node.delete'>> {
  const { store, groups, skills } = view.library;
  requireRole(view.caller, 'admin', 'delete a group');
  return store.write(() => {
    checkVersion(`The group ${groupId}`, args.expectedVersion, groups.require(groupId).version);
    const record = groups.at(groupSlot(groupId));
    const isUsed = skills.hasAnyIn(groupId);
    if (!record || isUsed || groupId === DEFAULT_GROUP) {
      const cause = isUsed ? 'still holds skills, perhaps of other workspaces. Delete those first' : 'is always there';
      throw new SkillgestureError('INVALID_INPUT', `The group ${groupId} ${cause}, or switch the group off.`);
    }
    const { version } = groups.remove(record, changeBy(view.caller, 'delete'));
    return {
      kind: 'group',
      ref: { groupId },
      deleted: true,
      version,
      catalogRevision: store.counter('catalogRevision'),
    };
  });
}
