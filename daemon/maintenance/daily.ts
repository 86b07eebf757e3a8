import { existsSync, readdirSync, statSync } from 'node:fs';
import { rename, rm, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { backupName, keptBackups, SCRATCH_PREFIX } from '../../protocol/backups.ts';
import { diskFull, freeBytes } from '../../protocol/disk.ts';
import { messageOf, type Problem } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';
import type { Library } from '../library.ts';

const DAY_MS = 86_400_000;
const ABANDONED_MS = 30 * 60_000;
const KEPT = { daily: 7, damaged: 1 } as const;

export function describeLastBackup(home: string): string {
  const [newest] = keptBackups(home, 'daily');
  return newest ?? 'none yet; one is made each day that the library changes';
}

/** Returns what the status should say until the next attempt. */
export async function backUpIfDue(library: Library, signal: AbortSignal): Promise<Problem[]> {
  const { home, log } = library;
  const problem = (message: string): Problem[] => {
    log.warn(message);
    return [{ severity: 'warning', file: homePath(home, 'backups'), message }];
  };
  try {
    const damage = isDue(library) ? await backUp(library, signal) : undefined;
    return damage ? problem(`The daily backup found damage: ${damage}. Run \`skillgesture doctor\`.`) : [];
  } catch (error) {
    return signal.aborted ? [] : problem(`The daily backup failed: ${messageOf(error)}`);
  }
}

function isDue({ home, store }: Library): boolean {
  if (store.counter('catalogRevision') === 0) return false;
  const [newest] = keptBackups(home, 'daily');
  if (!newest) return true;
  const madeAt = statSync(newest).mtimeMs;
  // One dated in the future, by a clock that was wrong, must not put off all others.
  if (madeAt > Date.now() + DAY_MS) return true;
  return Date.now() - madeAt >= DAY_MS && statSync(homePath(home, 'store')).mtimeMs >= madeAt;
}

/** Returns the first fault found. A damaged copy never pushes out a sound one. */
async function backUp({ home, log }: Library, signal: AbortSignal): Promise<string | undefined> {
  const { writeBackup } = await import('./backup.ts');
  const folder = homePath(home, 'backups');
  for (const name of existsSync(folder) ? readdirSync(folder) : []) {
    const isAbandoned =
      name.startsWith(SCRATCH_PREFIX) && Date.now() - statSync(join(folder, name)).mtimeMs > ABANDONED_MS;
    if (isAbandoned) await rm(join(folder, name), { recursive: true, force: true });
  }
  // The copy and its archive must not take the room that writes need.
  if (freeBytes(home) < 3 * statSync(homePath(home, 'store')).size) throw diskFull(home, 'no backup was made');

  const startedAt = new Date();
  const { file, damage } = await writeBackup(home, join(folder, `${SCRATCH_PREFIX}daily`), { withKey: false, signal });
  const kind = damage.length > 0 ? 'damaged' : 'daily';
  const kept = join(folder, backupName(kind));
  // What was written while the backup ran counts as a change since it.
  await utimes(file, startedAt, startedAt);
  await rename(file, kept);
  const older = keptBackups(home, kind).filter((other) => other !== kept);
  for (const old of older.slice(KEPT[kind] - 1)) await rm(old);
  log.info({ file: kept }, 'backed up');
  return damage[0];
}
