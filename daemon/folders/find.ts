import { type Dirent, readdirSync, realpathSync, statSync } from 'node:fs';
import { errnoOf, type Problem } from '../../protocol/errors.ts';
import { isGeneratedFolder, isJunkName } from './exclusions.ts';
import { pace } from './pace.ts';
import { toProblem, warning } from './problems.ts';
import type { LinkPolicy } from './types.ts';

/** A folder with its listing, so that whoever reads it next need not ask the disk again. */
export interface OpenFolder {
  dir: string;
  realDir: string;
  entries: Dirent[];
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(childPath(folder, ''));
}

/** `path.join` normalises, which costs as much as the system call that follows it. */
export function childPath(dir: string, name: string): string {
  return dir.endsWith('/') ? dir + name : `${dir}/${name}`;
}

export function openFolder(dir: string, realDir: string = realpathSync.native(dir)): OpenFolder {
  const entries = readdirSync(realDir, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  return { dir, realDir, entries };
}

/** The folder's SKILL.md in any case. Upper case sorts first, so the spec's spelling wins. */
export function entryOf({ entries }: OpenFolder): Dirent | undefined {
  return entries.find((entry) => entry.name.toLowerCase() === 'skill.md' && !entry.isDirectory());
}

interface Sweep {
  checkout: string | undefined;
  sealed: boolean | undefined;
  seen: Set<string>;
  /** Followed after every real folder, so that a skill is known by its own path rather than by an alias. */
  links: string[];
}

function* visit(dir: string, realDir: string, sweep: Sweep): Generator<OpenFolder | Problem | undefined> {
  if (sweep.seen.has(realDir)) return;
  sweep.seen.add(realDir);
  const outside = sweep.checkout !== undefined && !isInside(sweep.checkout, realDir);
  if (outside && sweep.sealed) return yield warning(dir, 'This link leads out of the repository. It was not followed.');
  let folder: OpenFolder;
  try {
    folder = openFolder(dir, realDir);
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') yield { ...toProblem(error, dir), file: dir };
    else if (dir.includes('\uFFFD')) yield toProblem(new Error('Its name is not valid UTF-8. Rename it.'), dir);
    return;
  }
  if (entryOf(folder)) return yield folder;
  if (outside) {
    return yield warning(dir, "This link leads out of the checkout, and not to a skill's folder. It was not followed.");
  }
  yield undefined;
  if (isGeneratedFolder(folder.entries)) return;
  for (const entry of folder.entries) {
    if (isJunkName(entry.name)) continue;
    const child = childPath(dir, entry.name);
    if (entry.isDirectory()) yield* visit(child, childPath(realDir, entry.name), sweep);
    else if (entry.isSymbolicLink()) sweep.links.push(child);
    else if (/^skill\.md\.(?:txt|md)$/i.test(entry.name)) yield warning(child, 'Rename it to SKILL.md to load it.');
  }
}

/**
 * Yields each skill's folder and each problem, and undefined for other folders so that the caller can pause.
 * `seen` gathers the real path of every folder that it comes to.
 */
export function* sweepFolders(
  root: string,
  policy: LinkPolicy,
  seen = new Set<string>(),
): Generator<OpenFolder | Problem | undefined> {
  let realRoot: string;
  let sweep: Sweep;
  try {
    realRoot = realpathSync.native(root);
    const checkout = policy.checkout && realpathSync.native(policy.checkout);
    sweep = { checkout, sealed: policy.sealed, seen, links: [] };
  } catch (error) {
    return yield { ...toProblem(error, root), file: root, code: 'INVALID_FOLDER' };
  }
  yield* visit(root, realRoot, sweep);
  for (const link of sweep.links) {
    let target: string;
    try {
      target = realpathSync.native(link);
      if (!statSync(target).isDirectory()) continue;
    } catch (error) {
      const cause = errnoOf(error) === 'ENOENT' ? new Error('This symbolic link points at nothing.') : error;
      yield { ...toProblem(cause, link), file: link };
      continue;
    }
    if (target !== realRoot && isInside(target, realRoot)) yield warning(link, 'A link to a parent is not followed.');
    else yield* visit(link, target, sweep);
  }
}

/** `root` may itself be one skill. A missing root is a problem with the code INVALID_FOLDER. */
export async function findSkillFolders(
  root: string,
  policy: LinkPolicy,
): Promise<{ dirs: string[]; problems: Problem[] }> {
  const dirs: string[] = [];
  const problems: Problem[] = [];
  for (const found of sweepFolders(root, policy)) {
    if (found && 'dir' in found) dirs.push(found.dir);
    else if (found) problems.push(found);
    await pace();
  }
  return { dirs, problems };
}
