import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { homePath } from '../../protocol/home.ts';
import { hashFiles } from '../folders/files.ts';
import type { SkillContent } from './content.ts';
import type { SkillRecord } from './table.ts';

const underWay = new Map<string, Promise<void>>();

export function extractionFolder(home: string): string {
  return join(homePath(home, 'cache'), 'skills');
}

/** A read-only copy of a stored skill from which its scripts can run. It is written once for each content hash. */
export async function extractSkill(home: string, record: SkillRecord, content: SkillContent): Promise<string> {
  const folder = join(extractionFolder(home), (record.fields.contentHash ?? hashFiles(content.files)).slice(0, 24));
  if (!existsSync(join(folder, record.fields.entry))) {
    const writing = underWay.get(folder) ?? writeWhole(folder, content).finally(() => underWay.delete(folder));
    underWay.set(folder, writing);
    await writing;
  }
  return folder;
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
