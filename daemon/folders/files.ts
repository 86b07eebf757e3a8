import { isUtf8 } from 'node:buffer';
import { createHash, hash } from 'node:crypto';
import { SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes, LIMITS } from '../../protocol/limits.ts';
import { pace } from './pace.ts';
import type { LoadedFile, SkillFile } from './types.ts';

const MAX_SEGMENT_BYTES = 255;
/** Leaves room for the skill's own folder within macOS's 1,024 bytes. */
const MAX_PATH_BYTES = 768;
const HASHED_AT_ONCE = 1024 * 1024;
const ORDINARY_NAME = /^\w[\w.-]{0,200}$/;
const ENTRY_PATH = /^(?:subskills\/[^/]+\/)?skill\.md$/i;

export function hashBytes(bytes: Uint8Array | string): string {
  return hash('sha256', bytes, 'hex');
}

/** `hashBytes` that lets other callers be served on the way. */
export async function hashInTurns(bytes: Uint8Array): Promise<string> {
  if (bytes.length <= HASHED_AT_ONCE) return hashBytes(bytes);
  const digest = createHash('sha256');
  for (let at = 0; at < bytes.length; at += HASHED_AT_ONCE) {
    await pace();
    digest.update(bytes.subarray(at, at + HASHED_AT_ONCE));
  }
  return digest.digest('hex');
}

export function encodingOf(bytes: Uint8Array): 'utf8' | 'base64' {
  return isUtf8(bytes) && !bytes.includes(0) ? 'utf8' : 'base64';
}

export function loadedFile(path: string, bytes: Buffer, executable: boolean, hash = hashBytes(bytes)): LoadedFile {
  return { path, hash, size: bytes.length, executable, encoding: encodingOf(bytes), bytes };
}

/** By code unit, so that the order is the same in every locale. */
export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** All that tells two states of a file apart. Stored content hashes are made of these, so the form must not change. */
export function fileRow({ path, hash, executable }: Pick<SkillFile, 'path' | 'hash' | 'executable'>): string {
  return `${hash}${executable ? 'x' : '-'}${path}\0`;
}

/** The content hash of a whole skill. */
export function hashFiles(files: Pick<SkillFile, 'path' | 'hash' | 'executable'>[]): string {
  return hashBytes(files.toSorted(byPath).map(fileRow).join(''));
}

/** Whether the path is the SKILL.md of the skill or of one of its subskills. */
export function isEntryPath(path: string): boolean {
  return ENTRY_PATH.test(path);
}

/** Why a path cannot be stored, if it cannot. */
export function pathFault(path: string): string | undefined {
  if (ORDINARY_NAME.test(path)) return undefined;
  if (/[\\\p{Cc}\p{Cs}]/u.test(path)) return 'it holds a backslash or a control character';
  if (Buffer.byteLength(path) > MAX_PATH_BYTES) return `it is longer than ${MAX_PATH_BYTES} bytes`;
  for (const segment of path.split('/')) {
    if (segment === '' || segment === '.' || segment === '..') return 'it has an empty, "." or ".." part';
    // macOS ignores case and invisible characters when it looks a name up.
    if (/^\.git$/i.test(segment.replace(/\p{Cf}/gu, ''))) return 'it leads into .git';
    if (Buffer.byteLength(segment) > MAX_SEGMENT_BYTES) return `a part is longer than ${MAX_SEGMENT_BYTES} bytes`;
  }
  return undefined;
}

export function checkSkillPath(path: string): void {
  const fault = pathFault(path);
  if (fault === undefined) return;
  const shown = JSON.stringify(path.slice(0, 200));
  throw new SkillgestureError('INVALID_INPUT', `${shown} is not a path inside the skill's folder: ${fault}.`);
}

/** Counts a skill's files as they are met, and throws at the first that passes a limit. */
export function createLimitCheck(): (file: Pick<SkillFile, 'path' | 'size'>) => void {
  let files = 0;
  let bytes = 0;
  const exceeded = (message: string): SkillgestureError => new SkillgestureError('LIMIT_EXCEEDED', message);
  return ({ path, size }) => {
    const [kind, limit] = isEntryPath(path)
      ? ['a SKILL.md', LIMITS.skillMarkdownBytes]
      : ['one file', LIMITS.fileBytes];
    if (size > limit) throw exceeded(`${path} is past the limit of ${formatBytes(limit)} for ${kind}. Split it up.`);
    files += 1;
    bytes += size;
    if (files > LIMITS.skillFiles) {
      throw exceeded(`The skill is past the limit of ${LIMITS.skillFiles} files. Move some out of its folder.`);
    }
    if (bytes > LIMITS.skillBytes) {
      throw exceeded(`The skill is past the limit of ${formatBytes(LIMITS.skillBytes)}. Move large files out of it.`);
    }
  };
}

export function checkSkillFiles(files: Pick<SkillFile, 'path' | 'size'>[]): void {
  const checkLimits = createLimitCheck();
  const paths = new Set<string>();
  for (const file of files) {
    checkSkillPath(file.path);
    checkLimits(file);
    if (paths.has(file.path)) throw new SkillgestureError('INVALID_INPUT', `${file.path} is given twice.`);
    paths.add(file.path);
  }
  for (const path of paths) {
    for (let slash = path.indexOf('/'); slash >= 0; slash = path.indexOf('/', slash + 1)) {
      const folder = path.slice(0, slash);
      if (paths.has(folder)) throw new SkillgestureError('INVALID_INPUT', `${folder} is both a file and a folder.`);
    }
  }
}
