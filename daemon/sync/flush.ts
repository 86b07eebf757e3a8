import { open } from 'node:fs/promises';
import { dirname } from 'node:path';
import { errnoOf } from '../../protocol/errors.ts';
import { isInside } from '../folders/find.ts';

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

/** Resolves once these files and folders would outlast a power cut. */
export async function flush(paths: Iterable<string>): Promise<void> {
  for (const path of paths) {
    try {
      const handle = await open(path, 'r');
      await handle.sync().finally(() => handle.close());
    } catch (error) {
      if (!HARMLESS.has(errnoOf(error) ?? '')) throw error;
    }
  }
}
