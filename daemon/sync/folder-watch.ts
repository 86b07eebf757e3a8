import { createHash } from 'node:crypto';
import { realpathSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import type { SyncReport } from '../../protocol/methods/sync.ts';
import { sweepFolders } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import { toProblem } from '../folders/problems.ts';
import { DiskSkill } from './disk.ts';
import type { Look } from './watch-loop.ts';
import type { WatchOutcome } from './watch-runner.ts';

/** Its state changes whenever a push of the folder could have another result. */
export async function probeSkills(root: string, home: string): Promise<Look> {
  const state = createHash('sha256');
  const swept = new Set<string>();
  const withinSkills: string[] = [];
  // The sweep takes the home for a folder that it has been through.
  const realHome = realpathSync.native(home);
  swept.add(realHome);
  for (const found of sweepFolders(root, {}, swept)) {
    await pace();
    if (!found) continue;
    if (!('dir' in found)) {
      state.update(`${found.file}\0${found.message}\0`);
      continue;
    }
    try {
      const { stamp, listing } = await DiskSkill.scan(found, {});
      state.update(`${found.dir}\0${stamp}\0${listing.warnings.map(({ file }) => file)}\0`);
      withinSkills.push(...listing.folders);
    } catch (error) {
      state.update(JSON.stringify(toProblem(error, root)));
    }
  }
  swept.delete(realHome);
  for (const dir of withinSkills) swept.add(dir);
  return { state: state.digest('hex'), folders: swept };
}

export function watchOutcome({ changes, problems, unchanged }: SyncReport): WatchOutcome {
  const conflicts = changes
    .filter(({ action }) => action === 'conflict')
    .map(({ ref, dir }): Problem => {
      const message = `${ref} differs here and in the registry, so it was not pushed. See: skillgesture skills sync ${dir}`;
      return { severity: 'error', file: dir, message, code: 'VERSION_CONFLICT' };
    });
  const done = changes.filter(({ state }) => state === 'done');
  const counts = {
    pushed: done.filter(({ action }) => action === 'push').length,
    removed: done.filter(({ action }) => action === 'delete-registry').length,
    'in conflict': conflicts.length,
    failed: problems.filter(({ severity }) => severity === 'error').length,
    unchanged,
  };
  const parts = Object.entries(counts).flatMap(([label, count]) => (count > 0 ? `${count} ${label}` : []));
  return { summary: parts.join(', ') || 'no skills', problems: [...conflicts, ...problems] };
}
