import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  fchmodSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  renameSync,
  type Stats,
  statSync,
} from 'node:fs';
import { open, readFile, rm } from 'node:fs/promises';
import { basename, dirname, join, resolve } from 'node:path';
import { getBOMEncoding, legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { errnoOf, SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes } from '../../protocol/limits.ts';
import { lineAt } from './syntax/text-edits.ts';

const MAX_FILE_BYTES = 64 * 1024 * 1024;
/** From an editor's last write to its rename. */
const LONGEST_SAVE_MS = 3000;

/** A file as it was when it was read. */
export interface TextFile {
  path: string;
  /** Where its links lead, whether or not anything is there yet. */
  target: string;
  text: string;
  bytes: Buffer;
  /** Undefined if there is no such file. */
  stats?: Stats;
}

/**
 * Whether the file was last written somewhere else. An unpacker or a copy puts back the time of that write, but nothing
 * can set the time of the inode's last change. That also moves with a `chmod` or `mv`, but then the file is older than
 * its last write. macOS backdates the birth too, so there only an archive's whole seconds tell the two apart.
 */
export function wasUnpacked({ stats }: TextFile): boolean {
  if (!stats || Math.abs(stats.ctimeMs - stats.mtimeMs) <= LONGEST_SAVE_MS) return false;
  const { birthtimeMs, mtimeMs, ctimeMs } = stats;
  const wasWrittenHere = birthtimeMs > 0 && birthtimeMs <= mtimeMs && mtimeMs < ctimeMs && mtimeMs % 1000 !== 0;
  return !wasWrittenHere;
}

export async function readTextFile(path: string): Promise<TextFile> {
  try {
    const target = followLinks(path);
    const stats = unlessMissing(() => statSync(target));
    if (stats && !stats.isFile()) throw new SkillgestureError('INVALID_CONFIG', `${path} is not a regular file.`);
    if (stats && stats.size > MAX_FILE_BYTES) {
      throw new SkillgestureError('LIMIT_EXCEEDED', `${path} is larger than ${formatBytes(MAX_FILE_BYTES)}.`);
    }
    const bytes = stats ? await readFile(target) : Buffer.alloc(0);
    const text = legacyHookDecode(bytes);
    if (text.includes('\ufffd') && !encodeLike(bytes, text).equals(bytes)) {
      const line = lineAt(text, text.indexOf('\ufffd'));
      const message = `${path} is not valid UTF-8 at line ${line}. Save it as UTF-8.`;
      throw new SkillgestureError('INVALID_CONFIG', message, { file: path, line });
    }
    return { path, target, text, bytes, stats };
  } catch (error) {
    throw explain(error, `${path} cannot be read`);
  }
}

/**
 * Replaces the file in one step, with its encoding, mode, owner and links kept. Returns false, having changed nothing,
 * if it is no longer what was read. With `isPrivate`, only its owner can read it afterwards.
 */
export async function replaceTextFile(file: TextFile, text: string, isPrivate: boolean): Promise<boolean> {
  const { target, stats } = file;
  const temporary = join(dirname(target), `.skillgesture-${randomUUID()}.tmp`);
  let isReplaced = false;
  try {
    // A trip to the thread pool costs more than a call that moves no content, so those are made here.
    if (stats) unlessMissing(() => accessSync(target, constants.W_OK));
    else mkdirSync(dirname(target), { recursive: true });
    const handle = await open(temporary, 'wx', 0o600);
    try {
      await handle.writeFile(encodeLike(file.bytes, text));
      // Only root may give a file away; anyone else's copy of a shared file becomes their own.
      if (stats) await handle.chown(stats.uid, stats.gid).catch(() => undefined);
      if (!isPrivate) fchmodSync(handle.fd, stats ? stats.mode & 0o7777 : 0o644);
      await handle.sync();
    } finally {
      await handle.close();
    }
    // Nothing is awaited from the comparison to the rename, which leaves other writers the least time to get between.
    if (!isUnchanged(file)) return false;
    renameSync(temporary, target);
    isReplaced = true;
    return true;
  } catch (error) {
    throw explain(error, `${file.path} cannot be written`);
  } finally {
    if (!isReplaced) await rm(temporary, { force: true });
  }
}

function isUnchanged({ target, stats, bytes }: TextFile): boolean {
  const now = unlessMissing(() => readFileSync(target));
  return now ? now.equals(bytes) && stats !== undefined : stats === undefined;
}

function encodeLike(original: Buffer, text: string): Buffer {
  const marked = getBOMEncoding(original);
  if (!marked) return Buffer.from(text);
  const bytes = Buffer.from(`\ufeff${text}`, marked === 'utf-8' ? 'utf8' : 'utf16le');
  return marked === 'utf-16be' ? bytes.swap16() : bytes;
}

/** As `realpath`, but also for a file that is yet to be made and for a link to one. */
export function followLinks(path: string): string {
  const real = unlessMissing(() => realpathSync.native(path));
  if (real) return real;
  const folder = followLinks(dirname(path));
  const link = unlessMissing(() => readlinkSync(path));
  return link ? followLinks(resolve(folder, link)) : join(folder, basename(path));
}

function unlessMissing<Value>(look: () => Value): Value | undefined {
  try {
    return look();
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') throw error;
    return undefined;
  }
}

function explain(error: unknown, attempt: string): unknown {
  const errno = errnoOf(error);
  if (error instanceof SkillgestureError || !errno) return error;
  if (errno === 'ENOSPC') return new SkillgestureError('DISK_FULL', `${attempt}: the disk is full.`);
  return new SkillgestureError('INVALID_CONFIG', `${attempt} (${errno}). Check the path and its permissions.`);
}
