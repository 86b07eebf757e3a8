import { existsSync, utimesSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { errnoOf } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';
import { hashFiles } from '../folders/files.ts';
import type { Soon } from '../soon.ts';
import type { SkillContent } from './content.ts';
import type { SkillRecord } from './table.ts';

const MARK_USE_EVERY_MS = 60_000;
const TRIM_EVERY_BYTES = 64 * 1024 * 1024;

const underWay = new Map<string, Promise<void>>();
const markedLately = new Set<string>();
let writtenSinceTrim = 0;

/**
 * A read-only copy of a stored skill from which its scripts can run. It is written once for each content hash.
 * On a full disk there is none, and the skill can be read all the same.
 */
export function extractSkill(home: string, record: SkillRecord, content: SkillContent): Soon<string | undefined> {
  const name = (record.fields.contentHash ?? hashFiles(content.files)).slice(0, 24);
  const folder = `${homePath(home, 'extracted')}/${name}`;
  if (!existsSync(`${folder}/${record.fields.entry}`)) return extractOnce(home, folder, content);
  markUsed(folder);
  return folder;
}

async function extractOnce(home: string, folder: string, content: SkillContent): Promise<string | undefined> {
  const writing = underWay.get(folder) ?? writeWhole(folder, content).finally(() => underWay.delete(folder));
  underWay.set(folder, writing);
  try {
    await writing;
  } catch (error) {
    if (errnoOf(error) === 'ENOSPC') return undefined;
    throw error;
  }
  trimIfGrown(home, content);
  return folder;
}

/** The cache drops first the folders with the oldest modification time. */
function markUsed(folder: string): void {
  if (markedLately.has(folder)) return;
  if (markedLately.size === 0) setTimeout(() => markedLately.clear(), MARK_USE_EVERY_MS).unref();
  markedLately.add(folder);
  utimesSync(folder, new Date(), new Date());
}

function trimIfGrown(home: string, { files }: SkillContent): void {
  writtenSinceTrim += files.reduce((sum, file) => sum + file.size, 0);
  if (writtenSinceTrim < TRIM_EVERY_BYTES) return;
  writtenSinceTrim = 0;
  void import('../maintenance/trim-cache.ts').then(({ trimExtracted }) => trimExtracted(home));
}

/** The folder appears by one rename, so nobody finds half of it. */
async function writeWhole(folder: string, { files, read }: SkillContent): Promise<void> {
  await mkdir(dirname(folder), { recursive: true });
  const scratch = await mkdtemp(`${folder}.part-`);
  try {
    const subfolders = new Set(files.map((file) => dirname(join(scratch, file.path))));
    for (const subfolder of subfolders) await mkdir(subfolder, { recursive: true });
    for (const file of files) {
      await writeFile(join(scratch, file.path), read(file), { mode: file.executable ? 0o500 : 0o400 });
    }
    await rm(folder, { recursive: true, force: true });
    await rename(scratch, folder);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}
