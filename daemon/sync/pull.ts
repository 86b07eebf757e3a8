import { join } from 'node:path';
import type { SyncReport } from '../../protocol/methods/sync.ts';
import { canonicalPath, DiskSkill, inspect, isRemnant } from './disk.ts';
import { type Pair, settle, sidesOf } from './pair.ts';
import type { SyncPolicy } from './plan.ts';
import { type RecordHead, slotKey } from './registry.ts';
import { type SyncEnvironment, SyncRun } from './run.ts';
import { isVacant, refuseHome } from './survey.ts';

/** `out` is the skill's own folder, unless it holds other things: a SKILL.md beside them would make them its files. */
function pullTarget({ links }: SyncEnvironment, out: string, name: string): string {
  if (inspect(out) !== 'bare' || isVacant(out)) return out;
  const lostItsEntry = links.get(canonicalPath(out))?.some(({ record }) => record.name === name);
  return lostItsEntry ? out : join(out, name);
}

export async function pullSkill(
  env: SyncEnvironment,
  record: RecordHead,
  request: { dir: string; dryRun: boolean; prefer?: SyncPolicy['prefer'] },
): Promise<SyncReport> {
  const { prefer } = request;
  const dir = pullTarget(env, request.dir, record.name);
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
