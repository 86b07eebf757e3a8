import { SkillgestureError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import { isRecordId, toId } from '../../protocol/ids.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { NodeRef } from '../../protocol/methods/skill-reads.ts';
import { isId } from '../../protocol/values.ts';
import { comparePrecedence, compareStanding, refOf } from '../registry/precedence.ts';
import { GLOBAL } from '../store/records.ts';
import type { SkillRecord, Subskill } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** Nearly every ref is typed as it is stored, and needs no normalising. */
const PLAIN_REF = /^([a-z\d][a-z\d-]{0,99})(?:\/([a-z\d][a-z\d-]{0,99}))?$/;

/** A skill as a caller names it. With no `groupId`, the best of any group is meant. */
export interface Address {
  groupId?: string;
  skillId: string;
  subskillId?: string;
  /** One particular record, even if it is shadowed. */
  recordId?: string;
}

/** Reads `name`, `group/name`, `group/name/subskill`, `name/subskill` or a record's id. Titles pass for ids. */
export function parseAddress(view: SkillView, text: string): Address {
  const plain = PLAIN_REF.exec(text);
  if (!plain && isRecordId('skill', text)) {
    const record = view.library.skills.byId(text) ?? ambientById(view, text);
    if (!record || !view.rank(record)) throw notFound(text);
    return { groupId: record.group, skillId: record.name, recordId: text };
  }
  const [first = '', second, subskillId] = plain ? [plain[1], plain[2]] : idsIn(text);
  if (second === undefined) return { skillId: first };
  const isSubskill = subskillId === undefined && !view.group(first) && view.records(first).length > 0;
  return isSubskill ? { skillId: first, subskillId: second } : { groupId: first, skillId: second, subskillId };
}

function idsIn(text: string): string[] {
  // A slash command, or a folder's name as the shell completes it.
  const parts = text
    .replace(/^\/|\/$/g, '')
    .split('/')
    .map((part) => (isId(part) ? part.normalize('NFKC') : toId(part)));
  if (parts.length > 3 || parts.some((part) => !part || Buffer.byteLength(part) > LIMITS.idBytes)) throw notFound(text);
  return parts;
}

export function addressOf(view: SkillView, ref: NodeRef | string): Address {
  if (typeof ref === 'string') return parseAddress(view, ref);
  if (ref.skillId) return { ...ref, skillId: ref.skillId };
  throw new SkillgestureError('INVALID_INPUT', 'ref.skillId: this needs a skill.');
}

export function nodeRef(record: SkillRecord, subskillId?: string): NodeRef {
  return { groupId: record.group, skillId: record.name, subskillId };
}

/** The skill that the address means for the caller, on or off. */
export function findSeen(view: SkillView, address: Address): SeenSkill | undefined {
  return choose(
    view,
    address,
    view.named(address.skillId).filter(({ record }) => matches(record, address)),
  );
}

/** As `findSeen`, or else the folder skill of that name which is associated with none of the caller's folders. */
export function findManaged(view: SkillView, address: Address): SeenSkill | undefined {
  const live = (): SkillRecord[] => view.records(address.skillId).filter((record) => !record.deleted);
  return findSeen(view, address) ?? choose(view, address, manageable(view, address, live()));
}

/** The records that the caller may manage under this address, best first. A folder skill ranks last where it does not apply. */
export function manageable(view: SkillView, address: Address, records: SkillRecord[]): SeenSkill[] {
  return records
    .filter(
      (record) => matches(record, address) && ((view.caller.local && record.workspace === GLOBAL) || view.rank(record)),
    )
    .map((record) => wherever(view, record))
    .sort(comparePrecedence);
}

/** The record as the caller sees it. A folder skill that does not apply here ranks last. */
export function wherever(view: SkillView, record: SkillRecord): SeenSkill {
  return view.rank(record) ?? { record, tier: 4, places: view.viewpoint.places };
}

export function requireManaged(view: SkillView, address: Address): SeenSkill {
  const found = findManaged(view, address);
  if (found) return found;
  throw missing(view, address);
}

/** The skill to read. The error says why there is none, and what to do about it. */
export function requireReadable(view: SkillView, address: Address, evenIfOff = false): SeenSkill {
  const isCli = view.caller.via === 'cli';
  const seen = findSeen(view, address) ?? (evenIfOff ? findManaged(view, address) : undefined);
  if (!seen) {
    const ref = refOf(requireManaged(view, address).record);
    const remedy = isCli ? 'Use `skillgesture skills associate`' : 'Use association.set, or a session with its folder';
    const message = `${ref} is not global, and is associated with none of these folders. ${remedy}.`;
    throw new SkillgestureError('SKILL_NOT_ACTIVE', message);
  }
  if (address.subskillId) requireSubskill(seen.record, address.subskillId);
  const off = !evenIfOff && view.offReason(seen, address.subskillId);
  if (!off) return seen;
  const ref = [refOf(seen.record), address.subskillId].filter(Boolean).join('/');
  const remedy = isCli ? '`skillgesture skills enable`' : 'node.setEnabled';
  throw new SkillgestureError('SKILL_NOT_ACTIVE', `${ref} is ${off}. ${remedy} switches it on.`);
}

export function requireSubskill(record: SkillRecord, subskillId: string): Subskill {
  const { subskills } = record.fields;
  const subskill = subskills.find(({ id }) => id === subskillId);
  if (subskill) return subskill;
  const choices = subskills.length
    ? ` It has: ${subskills
        .slice(0, 20)
        .map(({ id }) => id)
        .join(', ')}.`
    : '';
  throw new SkillgestureError('SUBSKILL_NOT_FOUND', `${refOf(record)} has no subskill "${subskillId}".${choices}`);
}

/** Says why the address, within `scope` if one was asked for, means no skill. */
export function missing(view: SkillView, address: Address, scope?: SkillScope): SkillgestureError {
  const { groupId, skillId } = address;
  if (groupId) view.library.groups.require(groupId);
  const name = refOf({ group: groupId ?? '', name: skillId });
  const records = manageable(view, address, view.records(skillId)).map(({ record }) => record);
  const isCli = view.caller.via === 'cli';
  if (scope && records.some((record) => !record.deleted))
    return notFound(name, `in the ${scope} scope. Leave the scope out to mean the one that wins`);
  if (records.length > 0 && records.every((record) => record.deleted))
    return notFound(name, `any more. ${isCli ? '`skillgesture skills restore`' : 'node.restore'} brings it back`);
  if (!groupId && view.group(skillId))
    return notFound(
      name,
      `here, but there is such a group. To change it, ${isCli ? 'add --group' : 'give ref as {groupId}'}`,
    );
  const broken = view.problemsAbout(skillId).find(({ severity }) => severity === 'error');
  if (broken) return notFound(name, `that can be read. ${broken.file}: ${broken.message.replace(/\.$/, '')}`);
  return notFound(name);
}

/** The first of `candidates`, unless one of another group stands just as well. */
export function choose(view: SkillView, address: Address, candidates: SeenSkill[]): SeenSkill | undefined {
  const [best] = candidates;
  if (!best || address.groupId || candidates.length === 1) return best;
  const tied = candidates.filter((seen) => compareStanding(seen, best) === 0);
  const on = tied.filter((seen) => !view.offReason(seen));
  const eligible = on.length > 0 ? on : tied;
  const choices = [...new Set(eligible.map(({ record }) => refOf(record)))].sort().slice(0, 50);
  if (choices.length === 1) return eligible[0];
  const message = `"${address.skillId}" is in several groups. Name one of: ${choices.join(', ')}.`;
  throw new SkillgestureError('AMBIGUOUS_NAME', message, { choices });
}

function matches(record: SkillRecord, { groupId, recordId }: Address): boolean {
  return (!groupId || record.group === groupId) && (!recordId || record.id === recordId);
}

function ambientById(view: SkillView, id: string): SkillRecord | undefined {
  for (const root of view.roots)
    for (const records of root.byName.values()) for (const record of records) if (record.id === id) return record;
  return undefined;
}

function notFound(name: string, detail = 'here. Search for it, or list the skills'): SkillgestureError {
  return new SkillgestureError('SKILL_NOT_FOUND', `There is no skill "${name}" ${detail}.`);
}
