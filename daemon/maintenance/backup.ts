import { createWriteStream, existsSync, realpathSync, statSync } from 'node:fs';
import { mkdir, mkdtemp, open, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { constants, createGzip } from 'node:zlib';
import { packTar, type TarSource } from 'modern-tar/fs';
import { BACKUP_NOTE, type BackupNote, isBackupFile, SCRATCH_PREFIX } from '../../protocol/backups.ts';
import { BUILD } from '../../protocol/build.ts';
import { diskFull } from '../../protocol/disk.ts';
import { errnoOf, SkillgestureError } from '../../protocol/errors.ts';
import { HOME_FILES, homePath } from '../../protocol/home.ts';
import type { Backup } from '../../protocol/methods/maintenance.ts';
import { checkStore } from '../../protocol/store-check.ts';
import { followLinks } from '../configs/text-file.ts';

interface Options {
  withKey: boolean;
  signal: AbortSignal;
}

/** The file appears whole or not at all. It replaces only an earlier backup, and only with one that is sound. */
export async function writeBackup(home: string, file: string, options: Options): Promise<Backup> {
  try {
    const target = followLinks(file);
    if (existsSync(target) && !isBackupFile(target)) {
      const message = `${file} ${statSync(target).isDirectory() ? 'is a folder' : 'exists and is not a backup'}. Name a new file, such as skills.tar.gz.`;
      // `mktemp` leaves an empty file, which holds nothing to lose.
      if (statSync(target).size > 0 || !statSync(target).isFile())
        throw new SkillgestureError('INVALID_INPUT', message);
    }
    const realHome = realpathSync.native(home);
    if (Object.values(HOME_FILES).some((name) => target === join(realHome, name))) {
      throw new SkillgestureError('INVALID_INPUT', `Skillgesture needs ${file} for itself. Name another file.`);
    }
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    return { ...(await writeThroughScratch(home, target, options)), file };
  } catch (error) {
    const errno = errnoOf(error);
    if (error instanceof SkillgestureError || !errno) throw error;
    if (errno === 'ENOSPC') throw diskFull(file, 'no backup was made');
    throw new SkillgestureError(
      'INVALID_FOLDER',
      `${file} cannot be written (${errno}). Check the path and its permissions.`,
    );
  }
}

/** The copy is made beside the target, so that a backup to another disk works when the home's is full. */
async function writeThroughScratch(home: string, file: string, { withKey, signal }: Options): Promise<Backup> {
  const scratch = await mkdtemp(join(dirname(file), SCRATCH_PREFIX));
  try {
    const note: BackupNote = { version: BUILD.version, createdAt: new Date().toISOString() };
    const copy = join(scratch, HOME_FILES.store);
    const check = await checkStore(homePath(home, 'store'), { copyTo: copy, home, signal });
    if (check.damage.length > 0 && existsSync(file)) {
      const message = `The library is damaged (${check.damage[0]}), so ${file} was kept as it is. Name a new file, and run \`skillgesture doctor\`.`;
      throw new SkillgestureError('STORE_CORRUPT', message);
    }
    const keyFiles = (withKey ? (['keyId', 'key'] as const) : (['keyId'] as const)).filter((name) =>
      existsSync(homePath(home, name)),
    );
    const sources: TarSource[] = [
      { type: 'content', content: JSON.stringify(note), target: BACKUP_NOTE, mode: 0o600 },
      ...keyFiles.map((name): TarSource => ({ type: 'file', source: homePath(home, name), target: HOME_FILES[name] })),
      { type: 'file', source: copy, target: HOME_FILES.store },
    ];
    const archive = join(scratch, 'archive');
    await pipeline(
      packTar(sources),
      createGzip({ level: constants.Z_BEST_SPEED, chunkSize: 256 * 1024 }),
      createWriteStream(archive, { mode: 0o600, flush: true }),
      { signal },
    );
    await rename(archive, file);
    await flushFolder(dirname(file));
    const leftOut = check.hasSecrets ? 'left out' : 'unused';
    return { ...check, file, bytes: statSync(file).size, key: keyFiles.includes('key') ? 'included' : leftOut };
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

async function flushFolder(folder: string): Promise<void> {
  const handle = await open(folder);
  // Network file systems may not flush folders.
  await handle.sync().catch(() => {});
  await handle.close();
}
