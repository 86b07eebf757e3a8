import type { Problem } from '../../protocol/errors.ts';
import type { SyncReport } from '../../protocol/methods/sync.ts';
import { hashBytes } from '../folders/files.ts';
import { sweepFolders } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import { toProblem } from '../folders/problems.ts';
import { DiskSkill } from './disk.ts';
import type { WatchOutcome } from './watch-runner.ts';

/** Changes whenever a push of the folder could have another result. */
export async function probeSkills(root: string): Promise<string> {
  const states: string[] = [];
  for (const found of sweepFolders(root, {})) {
    await pace();
    if (!found) continue;
    try {
      states.push('dir' in found ? found.dir + new DiskSkill(found, {}).stamp : found.file + found.message);
    } catch (error) {
      states.push(JSON.stringify(toProblem(error, root)));
    }
  }
  return hashBytes(states.join('\0'));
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
