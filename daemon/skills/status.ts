import type { Problem } from '../../protocol/errors.ts';
import type { StatusPart } from '../../protocol/methods/daemon.ts';
import { pace } from '../folders/pace.ts';
import { toProblem } from '../folders/problems.ts';
import { listSkillFiles } from '../folders/read.ts';
import { refOf } from '../registry/precedence.ts';
import { differsFromWinner } from './explain.ts';
import { fitsExtension, PAST_EXTENSION_LIMITS } from './extension-limits.ts';
import type { SeenSkill, SkillView } from './view.ts';

export async function skillsStatus(view: SkillView): Promise<StatusPart> {
  const { skills, groups, places, ambient } = view.library;
  const watched = ambient.roots().filter((root) => root.isWatched);
  const problems = [...new Set([...view.roots, ...watched])].flatMap((root) => root.problems);
  for (const record of skills.pastExtensionLimits()) {
    problems.push({ severity: 'warning', file: refOf(record), message: PAST_EXTENSION_LIMITS });
  }
  const names = [...view.names('', [], view.roots)];
  for (const name of names) {
    for (const seen of view.named(name)) problems.push(...(await ambientProblems(view, seen)));
    await pace();
  }
  return {
    counts: {
      skills: skills.count(),
      ambientSkills: names.length,
      // `default` is there without being stored, and counts once it is in use.
      groups: groups.list().filter((group) => group.version > 0 || skills.hasAnyIn(group.id)).length,
      sessions: places.sessions.getKeysCount(),
    },
    settings: { workspace: view.workspace },
    watches: watched.map((root) => ({ kind: 'ambient', path: root.dir })),
    problems,
  };
}

async function ambientProblems(view: SkillView, seen: SeenSkill): Promise<Problem[]> {
  const { record } = seen;
  const file = record.fields.dir;
  if (!file) return [];
  // Someone who edits such a folder sees no effect, and should be told why.
  if (await differsFromWinner(view, seen)) {
    const message = `This copy differs from the ${refOf(record)} that shadows it. Run \`skillgesture skills explain ${record.name}\`.`;
    return [{ severity: 'warning', file, message }];
  }
  try {
    const { files } = await listSkillFiles(file, view.rootOf(record)?.policy ?? {});
    return fitsExtension(files) ? [] : [{ severity: 'warning', file, message: PAST_EXTENSION_LIMITS }];
  } catch (error) {
    return [{ ...toProblem(error, file), severity: 'warning' }];
  }
}
