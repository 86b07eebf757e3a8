import { readdirSync, type Stats, statSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import { hashBytes, isEntryPath } from '../folders/files.ts';
import { childPath } from '../folders/find.ts';
import { toProblem } from '../folders/problems.ts';
import { readSkillSummary } from '../folders/read.ts';
import type { LinkPolicy } from '../folders/types.ts';
import type { SkillRecord } from '../skills/table.ts';
import { ANYONE, recordId, type Slot } from '../store/records.ts';

/** A second write within one tick of the file system's clock leaves a file's times as they are. */
const CLOCK_TICK_MS = 20;

/** What was read from one skill folder on disk. A folder that could not be read has no record. */
export interface AmbientSkill {
  dir: string;
  /** The paths, relative to `dir`, whose change would change the record, and their state when it was read. */
  witnesses: string[];
  stamp: string;
  record?: SkillRecord;
  problems: Problem[];
}

function statIfThere(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Changes when any of the paths does. `since` is when the reading that it vouches for began. */
export function stampOf(dir: string, witnesses: string[], since = Number.POSITIVE_INFINITY): string {
  let stamp = '';
  for (const witness of witnesses) {
    const stats = statIfThere(childPath(dir, witness));
    const unsettled = stats && stats.ctimeMs > since - CLOCK_TICK_MS && stats.ctimeMs < Date.now() + CLOCK_TICK_MS;
    stamp += stats ? `${stats.ino}:${stats.size}:${stats.mtimeMs}:${stats.ctimeMs}${unsettled ? '?' : ''} ` : '- ';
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
