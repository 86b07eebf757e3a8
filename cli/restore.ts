import { hash } from 'node:crypto';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { chmod, copyFile, mkdir, mkdtemp, open, rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { unpackTar } from 'modern-tar/fs';
import {
  BACKED_UP,
  backupName,
  isBackupFile,
  isGzip,
  RESTORE_PLAN,
  type RestorePlan,
  SCRATCH_PREFIX,
} from '../protocol/backups.ts';
import { connectOrStart } from '../protocol/connect.ts';
import { diskFull } from '../protocol/disk.ts';
import { errnoOf, messageOf, SkillgestureError } from '../protocol/errors.ts';
import { HOME_FILES, homePath } from '../protocol/home.ts';
import { checkStore, faultOf, type StoreCheck } from '../protocol/store-check.ts';
import { requireRoomForHome } from './home.ts';
import { stopDaemon } from './running.ts';

const RETRY_MS = 500;

export interface Restored extends StoreCheck {
  /** The folder that holds what was replaced, if anything was. */
  replaced?: string;
  /** `missing`: the backup's secrets were encrypted with a key that is not here. */
  key: 'restored' | 'kept' | 'missing';
}

/** Needs no daemon, since a damaged store keeps one from starting. Until the backup has passed its check, nothing changes. */
export async function restoreBackup(home: string, source: string, force: boolean): Promise<Restored> {
  requireRoomForHome(home);
  requireBackup(source);
  await mkdir(homePath(home, 'backups'), { recursive: true, mode: 0o700 });
  const scratch = await mkdtemp(join(homePath(home, 'backups'), SCRATCH_PREFIX));
  try {
    await unpack(source, scratch);
    const check = await checkUnpacked(source, scratch, force);
    const needsNoKey = !check.hasSecrets && !existsSync(homePath(scratch, 'key'));
    if (needsNoKey) await rm(homePath(scratch, 'keyId'), { force: true });
    const { key, setKeyAside } = compareKeys(home, scratch);
    const forgetKey = needsNoKey && !existsSync(homePath(home, 'key'));
    const plan: RestorePlan = { keepAs: backupName('replaced'), setKeyAside, forgetKey };
    await writeFile(join(scratch, RESTORE_PLAN), JSON.stringify(plan), { mode: 0o600, flush: true });
    await rm(homePath(home, 'restore'), { recursive: true, force: true });
    await rename(scratch, homePath(home, 'restore'));
    await restartDaemon(home);
    const replaced = join(homePath(home, 'backups'), plan.keepAs);
    return { ...check, key, replaced: existsSync(replaced) ? replaced : undefined };
  } catch (error) {
    throw errnoOf(error) === 'ENOSPC' ? diskFull(home, 'nothing was restored') : error;
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

function requireBackup(source: string): void {
  if (!existsSync(source)) throw new SkillgestureError('NOT_FOUND', `There is no file ${source}.`);
  if (isBackupFile(source) || existsSync(join(source, HOME_FILES.store))) return;
  const message = `${source} is not a backup. Give a file that \`skillgesture backup\` wrote, or a folder that holds a ${HOME_FILES.store}.`;
  throw new SkillgestureError('INVALID_INPUT', message);
}

async function unpack(source: string, scratch: string): Promise<void> {
  const isFolder = statSync(source).isDirectory();
  if (!isFolder) await unpackArchive(source, scratch);
  for (const name of BACKED_UP) {
    const file = join(scratch, name);
    if (isFolder && existsSync(join(source, name))) await copyFile(join(source, name), file);
    if (!existsSync(file)) continue;
    await chmod(file, 0o600);
    const handle = await open(file, 'r+');
    await handle.sync().finally(() => handle.close());
  }
}

async function unpackArchive(source: string, scratch: string): Promise<void> {
  const filter = ({ name, type }: { name: string; type?: string }): boolean =>
    type === 'file' && BACKED_UP.some((known) => known === name);
  try {
    const isPacked = isGzip(await buffer(createReadStream(source, { end: 1 })));
    const gunzip = isPacked ? [createGunzip({ chunkSize: 256 * 1024 })] : [];
    await pipeline([createReadStream(source), ...gunzip, unpackTar(scratch, { filter, strict: true })]);
  } catch (error) {
    throw errnoOf(error) === 'ENOSPC' ? error : unusable(source, `is cut short or damaged (${messageOf(error)})`);
  }
  if (!existsSync(join(scratch, HOME_FILES.store))) throw unusable(source, 'holds no store');
}

async function checkUnpacked(source: string, scratch: string, force: boolean): Promise<StoreCheck> {
  const store = join(scratch, HOME_FILES.store);
  const check = await checkStore(store).catch((error) => {
    if (faultOf(error)) throw unusable(source, `holds a store that ${faultOf(error)}`);
    throw Object.assign(error, { message: messageOf(error).replace(store, () => source) });
  });
  if (check.damage.length === 0 || force) return check;
  throw unusable(source, `holds damage (${check.damage[0]})`, ', or add --force to restore the rest of this one');
}

function unusable(source: string, fault: string, otherWay = ''): SkillgestureError {
  return new SkillgestureError(
    'STORE_CORRUPT',
    `${source} ${fault}. Nothing was changed. Try another backup${otherWay}.`,
  );
}

function compareKeys(home: string, unpacked: string): Pick<Restored, 'key'> & Pick<RestorePlan, 'setKeyAside'> {
  const read = (file: string): string | undefined => (existsSync(file) ? readFileSync(file, 'utf8').trim() : undefined);
  const ours = read(homePath(home, 'key'));
  const theirs = read(homePath(unpacked, 'key'));
  if (theirs) return { key: 'restored', setKeyAside: ours !== theirs };
  const needed = read(homePath(unpacked, 'keyId'));
  // A key's id is the start of its SHA-256.
  const fits = !needed || (ours !== undefined && hash('sha256', Buffer.from(ours, 'hex')).startsWith(needed));
  return { key: fits ? 'kept' : 'missing', setKeyAside: !fits };
}

/** A daemon swaps the files in as it starts. One that an agent woke a moment earlier may still be failing on the old ones. */
async function restartDaemon(home: string, attemptsLeft = 3): Promise<void> {
  try {
    if (existsSync(homePath(home, 'restore'))) await stopDaemon(home);
    (await connectOrStart(home, { channel: 'control' })).socket.destroy();
    if (existsSync(homePath(home, 'restore'))) throw new Error('The running daemon did not stop.');
  } catch (error) {
    if (attemptsLeft > 1) return delay(RETRY_MS).then(() => restartDaemon(home, attemptsLeft - 1));
    const message = `${messageOf(error)} The backup is sound, and the next daemon to start will use it.`;
    throw new SkillgestureError('DAEMON_UNAVAILABLE', message);
  }
}
