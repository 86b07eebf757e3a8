import { SkillgestureError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import type { Written } from '../../protocol/methods/skill-writes.ts';
import { changeBy, requireRole } from '../caller.ts';
import { checkSkillFiles } from '../folders/files.ts';
import type { SkillFile } from '../folders/types.ts';
import { refOf } from '../registry/precedence.ts';
import { checkVersion } from '../registry/versions.ts';
import { ANYONE, GLOBAL, type Shelf, type Slot, sameSlot } from '../store/records.ts';
import { loadFiles } from './content.ts';
import { findManaged, manageable } from './lookup.ts';
import { continueVersions } from './nodes.ts';
import { TIER_NAMES } from './present.ts';
import { COPY_ACTION, type FileFields, type SkillFields, type SkillRecord } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** A skill that is being changed. Files that are new come with their bytes. */
export interface Draft extends Omit<SkillFields, keyof FileFields | 'dir'> {
  files: SkillFile[];
}

export interface EditTarget {
  groupId: string;
  skillId: string;
  scope?: SkillScope;
  /** When the skill goes to `_global` if no scope is given. */
  goesGlobal?: 'always' | 'ifNew';
  source?: 'server' | 'mirrored';
  /** Copies nothing, and refuses a slot that is taken. */
  mustBeNew?: boolean;
}

export interface Edit {
  action: string;
  /** A change to a subskill leaves the skill's version as it is. */
  keepsVersion?: boolean;
  /** Runs inside the transaction, on the skill as it then is. `base` is absent for a new skill. */
  apply(base: { record: SkillRecord; draft: Draft } | undefined, slot: Slot): Draft;
}

/** The shelf that a scope means for the caller. A skill stays under its repository's former name, if it is there. */
export function shelfFor(view: SkillView, scope: SkillScope, name?: string): Shelf {
  if (scope === 'global') return { workspace: GLOBAL, user: ANYONE };
  const user = scope === 'user' ? view.caller.user : ANYONE;
  const shelves = view.viewpoint.places[0].workspaces.map((workspace) => ({ workspace, user }));
  const holds = (shelf: Shelf): boolean =>
    view.library.skills.named(shelf, name ?? '').some((record) => !record.deleted);
  return shelves.find(holds) ?? { workspace: view.workspace, user };
}

/** Throws unless the caller may change what is stored on this shelf. */
export function requireWritable(view: SkillView, { workspace }: Shelf): void {
  if (workspace === GLOBAL) requireRole(view.caller, 'admin', 'change a global skill');
  else if (!view.viewpoint.places.some((place) => place.workspaces.includes(workspace))) {
    const message = `It belongs to the workspace ${workspace}, which shares it read-only. Switch it off here instead.`;
    throw new SkillgestureError('FORBIDDEN', message);
  }
}

/**
 * Changes a skill as the caller sees it, and stores the outcome as a `server` record. Where that is a new record over
 * a pushed, ambient or shared one, it starts as a copy of that one, so what the edit does not mention is kept.
 */
export async function editSkill(
  view: SkillView,
  target: EditTarget,
  edit: Edit,
): Promise<{ record: SkillRecord; created: boolean }> {
  const { store, skills } = view.library;
  const early = view.roots.length > 0 ? await view.current(() => plan(view, target).base) : undefined;
  const onDisk = early?.record.fields.dir ? await loadFiles(view, early.record) : undefined;
  return store.write(() => {
    const { base, slot } = plan(view, target);
    requireWritable(view, slot);
    const record = base?.record;
    if (record?.fields.dir && record.id !== early?.record.id) {
      throw new SkillgestureError(
        'VERSION_CONFLICT',
        `${refOf(record)} has just changed. Read it again, and reapply your change.`,
      );
    }
    const before = record && draftOf(record.fields, (record.fields.dir && onDisk) || skills.filesOf(record.fields));
    const draft = edit.apply(record && before && { record, draft: before }, slot);
    // Version numbers never repeat in a slot, so a stale expectedVersion cannot match after a delete.
    const last = skills.at(slot);
    let version = Math.max(record?.version ?? 0, last ? last.version + Number(Boolean(last.deleted && record)) : 0);
    if (record && before && !sameSlot(record, slot)) {
      const copy = { action: COPY_ACTION, by: record.by || view.caller.user, via: record.via };
      skills.put(slot, storeDraft(view, { ...before, global: draft.global }), copy, { version });
    }
    if (!edit.keepsVersion) version++;
    const fields = continueVersions((record ?? last)?.fields, storeDraft(view, draft));
    const written = skills.put(slot, fields, changeBy(view.caller, edit.action), { version });
    return { record: written, created: !record };
  });
}

export function draftOf(fields: SkillFields, files: SkillFile[]): Draft {
  const { title, description, entry, global, manualOnly, subskills } = fields;
  return { title, description, entry, global, manualOnly, subskills, files };
}

/** Inside `Store.write`: checks the draft's files, and stores those that are new. */
export function storeDraft({ library }: Pick<SkillView, 'library'>, { files, ...fields }: Draft): SkillFields {
  checkSkillFiles(files);
  return Object.assign(fields, library.skills.putFiles(files));
}

/** A write that does not show where it was made succeeds, and says why. */
export function describeWrite(view: SkillView, record: SkillRecord): Written {
  const catalogRevision = view.library.store.counter('catalogRevision');
  const winner = view.winner(record.group, record.name);
  if (winner?.record.id === record.id) {
    const off = view.offReason(winner);
    return { catalogRevision, note: off && `It is ${off}.` };
  }
  if (!view.rank(record)) {
    return {
      catalogRevision,
      note: 'It applies only in the folders that are associated with it, unless global is true.',
    };
  }
  const note = winner && `Here it is shadowed by ${describeRecord(winner)}.`;
  return { catalogRevision, shadowed_by: winner?.record.id, note };
}

export function describeRecord({ record, tier }: SeenSkill): string {
  return record.fields.dir
    ? `the folder ${record.fields.dir}`
    : `the ${record.source} record of the ${TIER_NAMES[tier]} tier`;
}

function plan(view: SkillView, target: EditTarget): { base?: SeenSkill; slot: Slot } {
  const { groupId: group, skillId: name, source = 'server' } = target;
  const winner = findManaged(view, target);
  const shelf = targetShelf(view, target, winner?.record);
  const slot = { workspace: shelf.workspace, user: shelf.user, group, name, source };
  const stored = view.library.skills.named(shelf, name).filter((record) => !record.deleted);
  if (target.mustBeNew) {
    const taken = stored.find((record) => sameSlot(record, slot));
    if (taken) checkVersion(refOf(slot), 0, taken.version);
    return { slot };
  }
  // A write to a shadowed scope patches what is there, rather than copying the winner over it.
  const onShelf = manageable(view, target, stored);
  const own = onShelf.find(({ record }) => sameSlot(record, slot)) ?? onShelf[0];
  // On a team server, a copy must not show a record to more people than could read it before.
  const mayCopy = ({ record }: SeenSkill): boolean =>
    record.group === group &&
    (shelf.workspace === GLOBAL ? record.workspace === GLOBAL : !record.user || shelf.user !== ANYONE);
  return { base: own ?? (view.caller.local ? winner : view.named(name).find(mayCopy)), slot };
}

function targetShelf(view: SkillView, target: EditTarget, winner: SkillRecord | undefined): Shelf {
  const { caller, viewpoint } = view;
  const isGlobal = target.goesGlobal === 'always' || (target.goesGlobal === 'ifNew' && !winner && !caller.scope);
  const scope = target.scope ?? (isGlobal ? 'global' : caller.scope);
  if (scope) return shelfFor(view, scope, target.skillId);
  if (winner?.workspace === GLOBAL && caller.role === 'admin') return shelfFor(view, 'global');
  const place = winner && view.rank(winner)?.places[0];
  if (!winner || !place) return shelfFor(view, 'workspace', target.skillId);
  const isOwn = viewpoint.places.some(({ workspaces }) => workspaces.includes(winner.workspace));
  return isOwn ? { workspace: winner.workspace, user: winner.user } : { workspace: place.workspaces[0], user: ANYONE };
}
