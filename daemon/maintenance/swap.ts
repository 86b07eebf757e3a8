import { copyFileSync, existsSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Logger } from 'pino';
import { BACKED_UP, keptBackups, RESTORE_PLAN, type RestorePlan } from '../../protocol/backups.ts';
import { HOME_FILES, homePath } from '../../protocol/home.ts';

const KEPT_REPLACED = 5;

/**
 * Puts in place what `restore` has unpacked and checked. It runs in the home's one daemon before the store is opened,
 * so no agent can get in between. Nothing is deleted, and a run that is cut off is finished by the next.
 */
export function swapInRestored(home: string, log: Logger): void {
  const staged = homePath(home, 'restore');
  if (!existsSync(join(staged, RESTORE_PLAN))) return;
  const plan: RestorePlan = JSON.parse(readFileSync(join(staged, RESTORE_PLAN), 'utf8'));
  if (existsSync(join(staged, HOME_FILES.store))) swapFiles(home, staged, plan);
  rmSync(staged, { recursive: true });
  log.info({ replaced: plan.keepAs }, 'restored a backup');
  for (const old of keptBackups(home, 'replaced').slice(KEPT_REPLACED)) {
    // It may be the only copy of that key.
    if (!existsSync(join(old, HOME_FILES.key))) rmSync(old, { recursive: true });
  }
}

function swapFiles(home: string, staged: string, { keepAs, setKeyAside, forgetKey }: RestorePlan): void {
  const kept = join(homePath(home, 'backups'), keepAs);
  const setAside = (name: string, move: (from: string, to: string) => void = renameSync): void => {
    if (!existsSync(join(home, name)) || existsSync(join(kept, name))) return;
    mkdirSync(kept, { recursive: true, mode: 0o700 });
    move(join(home, name), join(kept, name));
  };
  setAside(HOME_FILES.keyId, forgetKey ? renameSync : copyFileSync);
  if (setKeyAside) setAside(HOME_FILES.key);
  setAside(HOME_FILES.store);
  rmSync(`${homePath(home, 'store')}-lock`, { force: true });
  dropIndexes(home);
  // The store comes last: while it waits, the work is not done.
  for (const name of BACKED_UP) if (existsSync(join(staged, name))) renameSync(join(staged, name), join(home, name));
}

/** They describe the other store. */
function dropIndexes(home: string): void {
  const cache = homePath(home, 'cache');
  for (const name of existsSync(cache) ? readdirSync(cache) : []) {
    if (name.startsWith('search-')) rmSync(join(cache, name), { recursive: true });
  }
}
