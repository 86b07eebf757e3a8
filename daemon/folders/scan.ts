import type { Problem } from '../../protocol/errors.ts';
import { sweepFolders } from './find.ts';
import { listFolderInTurns } from './list.ts';
import { pace } from './pace.ts';
import { toProblem } from './problems.ts';
import { loadListing } from './read.ts';
import type { LinkPolicy, SkillFolder } from './types.ts';

export function idCollision(id: string, dir: string, takenBy: string): Problem {
  const message = `The id ${id} is already taken by ${takenBy}. Rename one of the two skills.`;
  return { severity: 'error', file: dir, message, code: 'INVALID_INPUT' };
}

/** Every skill under `root`, in a stable order. Of two with one id, the first is kept. */
export async function* scanSkills(
  root: string,
  policy: LinkPolicy,
): AsyncGenerator<{ dir: string; skill: SkillFolder } | { problem: Problem }> {
  const dirById = new Map<string, string>();
  for (const found of sweepFolders(root, policy)) {
    await pace();
    if (!found) continue;
    if (!('dir' in found)) {
      yield { problem: found };
      continue;
    }
    const { dir } = found;
    let skill: SkillFolder;
    try {
      skill = await loadListing(dir, await listFolderInTurns(found, policy));
    } catch (error) {
      yield { problem: toProblem(error, dir) };
      continue;
    }
    const takenBy = dirById.get(skill.id);
    if (takenBy === undefined) dirById.set(skill.id, dir);
    yield takenBy === undefined ? { dir, skill } : { problem: idCollision(skill.id, dir, takenBy) };
  }
}
