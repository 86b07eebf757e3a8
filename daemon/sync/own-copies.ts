import { LRUCache } from 'lru-cache';
import { readRegularFile } from '../folders/exclusions.ts';
import { hashBytes, hashFiles } from '../folders/files.ts';
import { openFolder } from '../folders/find.ts';
import { listFolder } from '../folders/list.ts';
import { canonicalPath, DiskSkill } from './disk.ts';
import type { SyncTables } from './journal.ts';
import { LOCAL_REGISTRY } from './registry.ts';

/** Makes the test of whether a folder still holds just what Skillgesture wrote into it from its own registry. */
export function createOwnCopyTest({ links, journal }: SyncTables): (dir: string) => boolean {
  const hashByStamp = new LRUCache<string, string>({ max: 20_000 });

  function hashOf({ stamp, listing }: DiskSkill): string {
    const hash =
      hashByStamp.get(stamp) ??
      hashFiles(listing.files.map((file) => ({ ...file, hash: hashBytes(readRegularFile(file.realPath)) })));
    hashByStamp.set(stamp, hash);
    return hash;
  }

  return (dir) => {
    try {
      const realDir = canonicalPath(dir);
      // A folder appears a moment before its link is saved.
      const known = [journal.get(realDir)?.link.add ?? [], links.get(realDir) ?? []].flat();
      const written = known.filter((link) => link.written && link.registry === LOCAL_REGISTRY);
      if (written.length === 0) return false;
      const folder = openFolder(dir, realDir);
      const disk = new DiskSkill(folder, listFolder(folder, {}));
      return written.some((link) => link.stamp === disk.stamp || link.diskHash === hashOf(disk));
    } catch {
      // Whoever reads the folder next meets the same fault, and reports it.
      return false;
    }
  };
}
