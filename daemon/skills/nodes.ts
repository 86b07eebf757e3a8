import type { SkillFile } from '../folders/types.ts';
import type { SkillFields, Subskill } from './table.ts';

/** A skill and its subskills share one list of files. These tell whose each file is. */

/** The folder of a node within its skill, with a final slash: empty for the skill, `subskills/<id>/` for a subskill. */
export function folderOf({ entry }: { entry: string }): string {
  return entry.slice(0, entry.lastIndexOf('/') + 1);
}

/** The `subskills/<id>/` that a path is in, whether or not a subskill has it. */
export function subskillFolderOf(path: string): string | undefined {
  return /^subskills\/[^/]+\//.exec(path)?.[0];
}

/** Tells whether a path belongs to the subskill or, given none, to the skill itself. */
export function ownedBy(
  fields: Pick<SkillFields, 'subskills'>,
  subskill?: Pick<Subskill, 'entry'>,
): (path: string) => boolean {
  const own = subskill && folderOf(subskill);
  if (own) return (path) => path.startsWith(own);
  if (fields.subskills.length === 0) return () => true;
  const folders = new Set(fields.subskills.map(folderOf));
  return (path) => !folders.has(subskillFolderOf(path) ?? '');
}

/** A subskill that comes back counts on from where it was, so a stale expectedVersion cannot match. */
export function continueVersions(before: SkillFields | undefined, after: SkillFields): SkillFields {
  if (!before?.subskills.length && !before?.formerSubskills && !after.formerSubskills) return after;
  const former = new Map(before?.formerSubskills);
  const kept = new Set(after.subskills.map(({ id }) => id));
  for (const { id, version } of before?.subskills ?? []) if (!kept.has(id)) former.set(id, version);
  const subskills = after.subskills.map((subskill) => {
    const last = former.get(subskill.id);
    return last === undefined ? subskill : { ...subskill, version: last + 1 };
  });
  const gone = [...former].filter(([id]) => !kept.has(id));
  return { ...after, subskills, formerSubskills: gone.length > 0 ? gone : undefined };
}

/** A node's files other than its SKILL.md, with paths relative to its own folder. */
export function resourcesOf(fields: SkillFields, files: SkillFile[], subskill?: Subskill): SkillFile[] {
  if (files.length === 1) return [];
  const { entry } = subskill ?? fields;
  const owns = ownedBy(fields, subskill);
  const own = files.filter(({ path }) => path !== entry && owns(path));
  const start = folderOf({ entry }).length;
  return start === 0 ? own : own.map((file) => ({ ...file, path: file.path.slice(start) }));
}
