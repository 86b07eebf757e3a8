import { realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { readIfThere } from '../../protocol/read-if-there.ts';
import { hashBytes } from '../folders/files.ts';

export interface Checkout {
  /** The top of the working tree that holds the folder, or the folder itself outside git. */
  root: string;
  /** The main working tree, which all worktrees of a repository share. */
  repository: string;
  /** Such as `github.com/owner/name`. */
  origin?: string;
}

/** Reads git's files rather than running git: it is asked on the path of an agent's first call. */
export function findCheckout(folder: string): Checkout {
  for (let root = folder; ; root = dirname(root)) {
    const gitDir = commonGitDir(root);
    if (gitDir) {
      const origin = /^\s*\[remote\s+"origin"\][^[]*?^\s*url\s*=\s*"?(.*?)"?\s*$/im.exec(
        gitFile(gitDir, 'config'),
      )?.[1];
      const repository = basename(gitDir) === '.git' ? dirname(gitDir) : gitDir;
      return { root, repository, origin: origin ? normaliseOrigin(origin, repository) : undefined };
    }
    if (root === dirname(root)) return { root: folder, repository: folder };
  }
}

/** The names under which a checkout's records are found. The one from its path stays, so a new remote orphans nothing. */
export function derivedWorkspaces({ repository, origin }: Checkout): [string, ...string[]] {
  return origin ? [origin, nameAfterPath(repository)] : [nameAfterPath(repository)];
}

/** Every spelling of one remote gives one name: no scheme, credentials, port, `.git` or upper case. */
export function normaliseOrigin(url: string, repository: string): string {
  const [, host, path = ''] =
    /^[a-z][a-z+]*:\/\/(?:.*@)?([^/:]+)(?::\d*)?\/([^?#]*)/i.exec(url) ??
    /^(?:.*@)?([^/:]+):(?!\/\/)(.*)/.exec(url) ??
    [];
  if (!host) return nameAfterPath(resolve(repository, url.replace(/^file:\/\//, '')).replace(/\/\.git$/, ''));
  const name = `${host}/${path.replace(/^\/+|(\.git)?\/*$/g, '')}`.toLowerCase();
  // A stranger's config must not be able to name one of the store's own workspaces.
  return /^[^_\p{C}][^\p{C}]{0,199}$/u.test(name) ? name : nameAfterPath(name);
}

/** The real path of a folder that the caller named, taken from their own folder. */
export function canonicalFolder(base: string, folder: string): string {
  const path = resolve(base, folder);
  try {
    if (statSync(path).isDirectory()) return realpathSync.native(path);
  } catch {
    // Reported below, like a path that is no folder.
  }
  throw new SkillgestureError('INVALID_FOLDER', `${path} is not an existing folder.`, { folder: path });
}

/** As `canonicalFolder`, for a folder that is being let go of and may be gone. */
export function formerFolder(base: string, folder: string): string {
  try {
    return canonicalFolder(base, folder);
  } catch {
    return resolve(base, folder);
  }
}

/** A path is too long for a key. */
export function pathKey(path: string): string {
  return hashBytes(Buffer.from(path));
}

function nameAfterPath(path: string): string {
  const label = basename(path).replace(/^[_\p{C}]+|\p{C}/gu, '');
  return `${[...label].slice(0, 60).join('') || 'root'}-${pathKey(path).slice(0, 8)}`;
}

function commonGitDir(root: string): string | undefined {
  const dotGit = join(root, '.git');
  const pointer = /^gitdir: (.+?)\s*$/m.exec(gitFile(dotGit))?.[1];
  const gitDir = pointer ? resolve(root, pointer) : dotGit;
  if (!gitFile(gitDir, 'HEAD')) return undefined;
  return formerFolder(gitDir, gitFile(gitDir, 'commondir').trim() || '.');
}

function gitFile(...path: string[]): string {
  return readIfThere(join(...path))?.toString() ?? '';
}
