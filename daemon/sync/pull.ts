import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SyncReport } from '../../protocol/methods/sync.ts';
import { openFolder } from '../folders/find.ts';
import type { LoadedFile } from '../folders/types.ts';
import { canonicalPath, DiskSkill, inspect } from './disk.ts';
import { type Pair, settle, sidesOf } from './pair.ts';
import type { SyncPolicy } from './plan.ts';
import { type RecordHead, slotKey } from './registry.ts';
import { type SyncEnvironment, SyncRun } from './run.ts';
import { refuseHome } from './survey.ts';

/** `out` is the skill's own folder, unless it is a folder of skills: one more in it would hide them all. */
function pullTarget(out: string, name: string): string {
  if (inspect(out) !== 'bare') return out;
  const holdsSkills = openFolder(out).entries.some((entry) => existsSync(join(out, entry.name, 'SKILL.md')));
  return holdsSkills ? join(out, name) : out;
}

/** Whether the folder holds nothing that the record lacks: its files are the record's, or were cut to nothing. */
async function isRemnant(disk: DiskSkill, stored: LoadedFile[]): Promise<boolean> {
  const hashes = new Map(stored.map((file) => [file.path, file.hash]));
  const files = await disk.files();
  const emptiedEntry = (file: LoadedFile): boolean => file.size === 0 && file.path.toLowerCase() === 'skill.md';
  return files.some(emptiedEntry) && files.every((file) => emptiedEntry(file) || hashes.get(file.path) === file.hash);
}

export async function pullSkill(
  env: SyncEnvironment,
  record: RecordHead,
  request: { dir: string; dryRun: boolean; prefer?: SyncPolicy['prefer'] },
): Promise<SyncReport> {
  const { prefer } = request;
  const dir = pullTarget(request.dir, record.name);
  const realDir = canonicalPath(dir);
  refuseHome(env.home, realDir);
  const run = new SyncRun(env, dir, request.dryRun);
  await run.each('Pulling', [{ dir }], async () => {
    const found = inspect(dir);
    const disk = found instanceof DiskSkill ? found : undefined;
    const links = env.links.get(realDir)?.filter(({ registry }) => registry === env.registry.id) ?? [];
    const link = links.find((other) => !other.materialized && slotKey(other.record) === slotKey(record));
    const pair: Pair = { dir, realDir, disk, key: record, record, link };
    const sides = await sidesOf(pair);
    if (disk && sides.disk !== sides.registry) {
      const hash = await disk.contentHash(link);
      // The user asked for this record, so the link may move from another of the same name that holds the folder's content.
      const synced = links.some((other) => other.diskHash === hash && other.record.name === record.name);
      if (synced || prefer === 'registry' || (await isRemnant(disk, await env.registry.files(record)))) {
        sides.base = sides.disk as string;
      }
    }
    await settle(run, pair, sides, { push: false, pull: true, prefer });
  });
  return run.finish();
}
