import { readdirSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import { hashBytes, isEntryPath } from '../folders/files.ts';
import { childPath } from '../folders/find.ts';
import { toProblem } from '../folders/problems.ts';
import { readSkillSummary } from '../folders/read.ts';
import { statIfThere } from '../folders/stats.ts';
import type { LinkPolicy } from '../folders/types.ts';
import { isUnchanged, type Witness, witnessOf } from '../folders/witnesses.ts';
import type { SkillRecord } from '../skills/table.ts';
import { ANYONE, recordId, type Slot } from '../store/records.ts';

/** What was read from one skill folder on disk. A folder that could not be read has no record. */
export interface AmbientSkill {
  dir: string;
  /** The paths whose change would change the record. */
  witnesses: Witness[];
  record?: SkillRecord;
  problems: Problem[];
}

export function isCurrent({ witnesses }: AmbientSkill): boolean {
  return witnesses.every(isUnchanged);
}

function namesIn(dir: string): string[] {
  try {
    return statIfThere(dir) ? readdirSync(dir) : [];
  } catch {
    return [];
  }
}

function entriesIn(dir: string): string[] {
  return namesIn(dir).filter(isEntryPath);
}

/** Also the folders that hold no subskill yet, or a broken one: a save can make them one. */
function subskillPaths(dir: string): string[] {
  const folders = namesIn(childPath(dir, 'subskills')).map((name) => `subskills/${name}`);
  const within = folders.flatMap((folder) => {
    const entries = entriesIn(childPath(dir, folder));
    return entries.length > 0 ? entries.map((entry) => `${folder}/${entry}`) : [folder];
  });
  return ['subskills', ...within];
}

export async function readAmbientSkill(dir: string, workspace: string, policy: LinkPolicy): Promise<AmbientSkill> {
  const since = Date.now();
  const witnessesOf = (paths: string[]): Witness[] =>
    [...paths, ...subskillPaths(dir)].map((path) => witnessOf(childPath(dir, path), since));
  try {
    const { id, title, description, entry, manualOnly, subskills, warnings } = await readSkillSummary(dir, policy);
    const witnesses = witnessesOf([entry]);
    const slot: Slot = { workspace, user: ANYONE, group: DEFAULT_GROUP, name: id, source: 'filesystem' };
    const record: SkillRecord = {
      ...slot,
      id: recordId('skill', { ...slot, workspace: dir }),
      revision: 0,
      version: 1,
      updatedAt: witnesses[0]?.mtimeMs ?? since,
      action: 'on disk',
      by: '',
      via: dir,
      fields: {
        title,
        description,
        entry,
        global: policy.checkout === undefined,
        manualOnly,
        subskills: subskills.map((subskill) => ({ ...subskill, version: 1 })),
        manifest: hashBytes(JSON.stringify(witnesses)),
        dir,
      },
    };
    return { dir, witnesses, record, problems: warnings };
  } catch (error) {
    return { dir, witnesses: witnessesOf(['.', ...entriesIn(dir)]), problems: [toProblem(error, dir)] };
  }
}
