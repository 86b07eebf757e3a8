import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { SkillgestureError } from './errors.ts';
import { HOME_FILES, homePath } from './home.ts';

/** A backup is a .tar.gz of this file, which comes first, and of `BACKED_UP` files under their names in the home. */
export const BACKUP_NOTE = 'skillgesture-backup.json';
export const BACKED_UP = [HOME_FILES.key, HOME_FILES.keyId, HOME_FILES.store];

/** Starts the name of what a backup or a restore is still working on. */
export const SCRATCH_PREFIX = '.skillgesture-part-';

export interface BackupNote {
  version: string;
  createdAt: string;
}

/** Sits beside the files that wait to be restored. */
export const RESTORE_PLAN = 'plan.json';

export interface RestorePlan {
  /** The name, in `backups/`, of the folder for the files that make way. */
  keepAs: string;
  /** Whether the home's key file is the wrong one for the restored store. */
  setKeyAside: boolean;
  /** Whether the home may stop waiting for a lost key, which the restored store does not need. */
  forgetKey?: boolean;
}

/** `damaged` is a daily backup in which the check found faults. `replaced` is a folder of what a restore replaced. */
export type BackupKind = 'daily' | 'damaged' | 'replaced';

export function backupName(kind: BackupKind): string {
  const name = `${kind}-${new Date().toISOString().replaceAll(':', '')}`;
  return kind === 'replaced' ? name : `${name}.tar.gz`;
}

/** Paths, newest first. */
export function keptBackups(home: string, kind: BackupKind): string[] {
  const folder = homePath(home, 'backups');
  const shape = new RegExp(`^${kind}-[\\dT.-]+Z(\\.tar\\.gz)?$`);
  const names = existsSync(folder) ? readdirSync(folder).filter((name) => shape.test(name)) : [];
  return names.sort((a, b) => (a < b ? 1 : -1)).map((name) => join(folder, name));
}

export function restoreAdvice(home: string): string {
  const [newest] = keptBackups(home, 'daily');
  if (newest) return `Run \`skillgesture restore FILE\`; the newest automatic backup is ${newest}.`;
  return `Run \`skillgesture restore FILE\` with a backup, or move ${homePath(home, 'store')} away to start with an empty library.`;
}

export function damagedStore(path: string, fault: string, advice: string): SkillgestureError {
  return new SkillgestureError('STORE_CORRUPT', `${path} ${fault}. ${advice}`.trim(), { fault });
}

/** Safari and some mail programs take the gzip off a download. */
export function isGzip(head: Buffer): boolean {
  return head[0] === 0x1f && head[1] === 0x8b;
}

/** Judged by the first entry's name, so it is true of a backup that is cut short. */
export function isBackupFile(path: string): boolean {
  if (!statSync(path).isFile()) return false;
  const { constants, gunzipSync } = process.getBuiltinModule('node:zlib');
  const head = Buffer.alloc(512);
  const fd = openSync(path, 'r');
  try {
    const read = head.subarray(0, readSync(fd, head));
    const start = isGzip(read) ? gunzipSync(read, { finishFlush: constants.Z_SYNC_FLUSH }) : read;
    return start.toString('latin1').startsWith(`${BACKUP_NOTE}\0`);
  } catch {
    return false;
  } finally {
    closeSync(fd);
  }
}
