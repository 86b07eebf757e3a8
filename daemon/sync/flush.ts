import { execFile } from 'node:child_process';
import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { promisify } from 'node:util';
import { errnoOf } from '../../protocol/errors.ts';
import { isInside } from '../folders/find.ts';
import { statIfThere } from '../folders/stats.ts';

/** A removed path has nothing to flush, a parent may be unreadable, and some file systems cannot flush a folder. */
const HARMLESS = new Set(['ENOENT', 'ENOTDIR', 'EACCES', 'EINVAL', 'ENOTSUP']);

/** The paths, and every folder that leads to them from `top`: a name is durable only once its folder is. */
export function withFolders(top: string, paths: string[]): Set<string> {
  const all = new Set<string>();
  for (let path of paths) {
    for (; isInside(top, path) && !all.has(path); path = dirname(path)) all.add(path);
  }
  return all;
}

/** Resolves once these files and folders would outlast a power cut. Calls that share `begun` flush a path once. */
export async function flush(paths: Iterable<string>, begun = new Map<string, Promise<void>>()): Promise<void> {
  for (const path of paths) {
    if (!begun.has(path)) begun.set(path, flushOne(path));
    await begun.get(path);
  }
}

async function flushOne(path: string): Promise<void> {
  try {
    const handle = await open(path, 'r');
    await handle.sync().finally(() => handle.close());
  } catch (error) {
    if (!HARMLESS.has(errnoOf(error) ?? '')) throw error;
  }
}

/**
 * Flushes all of each file system that holds one of these folders, or held it, with one wait for the disk. False if
 * that cannot be done. Only Linux has `syncfs`, and Node reaches it only through a program.
 */
export async function flushFileSystems(folders: string[]): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  const byDevice = new Map<number | undefined, string>();
  for (const folder of folders) {
    const stats = statIfThere(folder);
    if (stats) byDevice.set(stats.dev, folder);
    else byDevice.set(statIfThere(dirname(folder))?.dev, dirname(folder));
  }
  try {
    await promisify(execFile)('/bin/sync', ['-f', ...byDevice.values()]);
    return true;
  } catch {
    return false;
  }
}
