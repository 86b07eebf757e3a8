import { readdirSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import { hashBytes, isEntryPath } from '../folders/files.ts';
import { childPath } from '../folders/find.ts';
import { toProblem } from '../folders/problems.ts';
import { readSkillSummary } from '../folders/read.ts';
import { clockTickMs, fileStamp, statIfThere } from '../folders/stats.ts';
import type { LinkPolicy } from '../folders/types.ts';
import type { SkillRecord } from '../skills/table.ts';
import { ANYONE, recordId, type Slot } from '../store/records.ts';

/** What was read from one skill folder on disk. A folder that could not be read has no record. */
export interface AmbientSkill {
  dir: string;
  /** The paths, relative to `dir`, whose change would change the record, and their state when it was read. */
  witnesses: string[];
  stamp: string;
  record?: SkillRecord;
  problems: Problem[];
}

/** Changes when any of the paths does. `since` is when the reading that it vouches for began. */
export function stampOf(dir: string, witnesses: string[], since = Number.POSITIVE_INFINITY): string {
  let stamp = '';
  for (const witness of witnesses) {
    const stats = statIfThere(childPath(dir, witness));
    const tickMs = stats ? clockTickMs(stats) : 0;
    const unsettled = stats && stats.ctimeMs > since - tickMs && stats.ctimeMs < Date.now() + tickMs;
    stamp += stats ? `${fileStamp(stats)}${unsettled ? '?' : ''} ` : '- ';
  }
  return stamp;
}

export function isCurrent({ dir, witnesses, stamp }: AmbientSkill): boolean {
  return stamp === stampOf(dir, witnesses);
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
function subskillWitnesses(dir: string): string[] {
  const folders = namesIn(childPath(dir, 'subskills')).map((name) => `subskills/${name}`);
  const within = folders.flatMap((folder) => {
    const entries = entriesIn(childPath(dir, folder));
    return entries.length > 0 ? entries.map((entry) => `${folder}/${entry}`) : [folder];
  });
  return ['subskills', ...within];
}

export async function readAmbientSkill(dir: string, workspace: string, policy: LinkPolicy): Promise<AmbientSkill> {
  const since = Date.now();
  try {
    const { id, title, description, entry, manualOnly, subskills, warnings } = await readSkillSummary(dir, policy);
    const witnesses = [entry, ...subskillWitnesses(dir)];
    const stamp = stampOf(dir, witnesses, since);
    const slot: Slot = { workspace, user: ANYONE, group: DEFAULT_GROUP, name: id, source: 'filesystem' };
    const record: SkillRecord = {
      ...slot,
      id: recordId('skill', { ...slot, workspace: dir }),
      revision: 0,
      version: 1,
      updatedAt: statIfThere(childPath(dir, entry))?.mtimeMs ?? since,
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
        manifest: hashBytes(dir + stamp),
        dir,
      },
    };
    return { dir, witnesses, stamp, record, problems: warnings };
  } catch (error) {
    const witnesses = ['.', ...entriesIn(dir), ...subskillWitnesses(dir)];
    return { dir, witnesses, stamp: stampOf(dir, witnesses, since), problems: [toProblem(error, dir)] };
  }
}
