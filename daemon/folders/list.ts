import { type Dirent, lstatSync, realpathSync, type Stats } from 'node:fs';
import { basename, dirname } from 'node:path';
import { errnoOf, type Problem, SkillgestureError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { holdsPrivateKey, isGeneratedFolder, isJunkName, isSecretName } from './exclusions.ts';
import { byPath, createLimitCheck, pathFault } from './files.ts';
import { childPath, entryOf, isInside, type OpenFolder, openFolder } from './find.ts';
import { pace, type Steps } from './pace.ts';
import { blame, warning } from './problems.ts';
import { clockTickMs, fileStamp } from './stats.ts';
import type { LinkPolicy } from './types.ts';

interface ListedFile {
  path: string;
  realPath: string;
  size: number;
  executable: boolean;
  /** Differs whenever the file may have changed. */
  stamp: string;
}

export interface Listing {
  files: ListedFile[];
  /** The real paths of the other folders that its files come from. */
  folders: string[];
  warnings: Problem[];
}

export type Wanted = (path: string) => boolean;

const SECRET = 'It may hold secrets, so it was left out.';

function stampOf(stats: Stats): string {
  const isUnsettled = Math.abs(Date.now() - stats.ctimeMs) < clockTickMs(stats);
  return isUnsettled ? `${fileStamp(stats)}:${Math.random()}` : fileStamp(stats);
}

/** The target of a link in a skill, or why it is not followed. */
function follow(link: string, realDir: string, mayLeave: boolean): { target: string } | { refusal: string } {
  let target: string;
  try {
    target = realpathSync.native(link);
  } catch {
    return { refusal: 'This symbolic link points at nothing, so it was left out.' };
  }
  if (!isInside(realDir, target)) {
    return mayLeave ? { target } : { refusal: "This link leads out of the skill's folder, so it was left out." };
  }
  const parts = target.slice(realDir.length).split('/');
  const excluded = parts.some((part) => isJunkName(part) || isSecretName(part));
  return excluded ? { refusal: 'This link leads to a file that is left out, so it was left out too.' } : { target };
}

/** Lists the files of a skill whose path, like that of each folder above it, passes `wanted`. */
export function listFolder(skill: OpenFolder, policy: LinkPolicy, wanted?: Wanted): Listing {
  const walk = walkFolder(skill, policy, wanted);
  for (let step = walk.next(); ; step = walk.next()) if (step.done) return step.value;
}

/** `listFolder` that lets other callers be served on the way. */
export async function listFolderInTurns(skill: OpenFolder, policy: LinkPolicy, wanted?: Wanted): Promise<Listing> {
  const walk = walkFolder(skill, policy, wanted);
  for (let step = walk.next(); ; step = walk.next()) {
    if (step.done) return step.value;
    await pace();
  }
}

function* walkFolder(skill: OpenFolder, policy: LinkPolicy, wanted: Wanted | undefined): Steps<Listing> {
  const listing: Listing = { files: [], folders: [], warnings: [] };
  const checkLimits = createLimitCheck();
  const entryName = entryOf(skill)?.name;
  if (entryName === undefined)
    throw new SkillgestureError('INVALID_FOLDER', 'It has no SKILL.md.', { file: skill.dir });

  /** Returns why the entry was left out, if that is worth a warning. */
  function* add(entry: Dirent, path: string, parents: string[]): Steps<string | undefined> {
    let realPath = childPath(parents.at(-1) ?? '', entry.name);
    const fault = pathFault(path);
    if (fault !== undefined) return `It was left out, because ${fault}.`;
    if (entry.isSymbolicLink()) {
      const link = follow(realPath, skill.realDir, path === entryName && policy.checkout === undefined);
      if ('refusal' in link) return link.refusal;
      realPath = link.target;
      if (!isInside(skill.realDir, realPath)) listing.folders.push(dirname(realPath));
    }
    const stats = lstatSync(realPath);
    if (stats.isDirectory()) {
      if (parents.includes(realPath)) return 'This link leads to a folder that holds it, so it was left out.';
      if (listing.folders.push(realPath) > LIMITS.skillFiles) {
        throw new SkillgestureError('LIMIT_EXCEEDED', `The skill is past the limit of ${LIMITS.skillFiles} folders.`);
      }
      const { entries } = openFolder(realPath, realPath);
      if (isGeneratedFolder(entries)) return undefined;
      return isSecretName(entry.name) ? SECRET : yield* addAll(entries, `${path}/`, [...parents, realPath]);
    }
    if (!stats.isFile()) return 'It is not a regular file, so it was left out.';
    if (isSecretName(entry.name) || holdsPrivateKey(basename(realPath), realPath, stats.size)) return SECRET;
    const file = { path, realPath, size: stats.size, executable: (stats.mode & 0o100) !== 0, stamp: stampOf(stats) };
    checkLimits(file);
    listing.files.push(file);
    return undefined;
  }

  function* addAll(entries: Dirent[], prefix: string, parents: string[]): Steps<undefined> {
    for (const entry of entries) {
      const path = prefix + entry.name;
      if (isJunkName(entry.name) || (wanted && !wanted(path))) continue;
      if (path !== entryName) yield;
      let refusal: string | undefined;
      try {
        refusal = yield* add(entry, path, parents);
      } catch (error) {
        if (errnoOf(error) !== 'ENOENT' || !path.includes('\uFFFD')) throw blame(error, childPath(skill.dir, path));
        refusal = 'Its name is not valid UTF-8, so it was left out.';
      }
      if (refusal === undefined) continue;
      const file = childPath(skill.dir, path);
      if (path === entryName) throw new SkillgestureError('INVALID_INPUT', refusal, { file });
      listing.warnings.push({ ...warning(file, refusal), code: 'INVALID_INPUT' });
    }
  }

  yield* addAll(skill.entries, '', [skill.realDir]);
  listing.files.sort(byPath);
  return listing;
}
