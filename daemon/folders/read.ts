import { resolve } from 'node:path';
import type { Problem } from '../../protocol/errors.ts';
import { readRegularFile } from './exclusions.ts';
import { createLimitCheck, hashInTurns, isEntryPath, loadedFile } from './files.ts';
import { childPath, openFolder } from './find.ts';
import { type Listing, listFolderInTurns, type Wanted } from './list.ts';
import { pace } from './pace.ts';
import { blame } from './problems.ts';
import { summariseSkill } from './summary.ts';
import type { LinkPolicy, LoadedFile, SkillFolder, SkillSummary } from './types.ts';

async function list(dir: string, policy: LinkPolicy, wanted?: Wanted): Promise<Listing> {
  try {
    return await listFolderInTurns(openFolder(dir), policy, wanted);
  } catch (error) {
    throw blame(error, dir);
  }
}

/** Reads no content, apart from small files whose name suggests a private key. */
export function listSkillFiles(dir: string, policy: LinkPolicy): Promise<Listing> {
  return list(dir, policy);
}

export async function readListedFiles(dir: string, listing: Listing): Promise<LoadedFile[]> {
  const files: LoadedFile[] = [];
  // A file may have grown since it was listed.
  const checkLimits = createLimitCheck();
  for (const { path, realPath, executable } of listing.files) {
    try {
      const bytes = readRegularFile(realPath);
      const file = loadedFile(path, bytes, executable, await hashInTurns(bytes));
      checkLimits(file);
      files.push(file);
    } catch (error) {
      throw blame(error, childPath(dir, path));
    }
    await pace();
  }
  return files;
}

export async function loadListing(dir: string, listing: Listing, loaded?: LoadedFile[]): Promise<SkillFolder> {
  const files = loaded ?? (await readListedFiles(dir, listing));
  const warnings = [...listing.warnings];
  return { ...(await summariseSkill(resolve(dir), files, warnings)), files, warnings };
}

export async function readSkillFolder(dir: string, policy: LinkPolicy): Promise<SkillFolder> {
  return loadListing(dir, await list(dir, policy));
}

/** Reads only the SKILL.md of the skill and of its subskills. */
export async function readSkillSummary(
  dir: string,
  policy: LinkPolicy,
): Promise<SkillSummary & { warnings: Problem[] }> {
  const listing = await list(dir, policy, (path) => isEntryPath(path) || /^subskills(?:\/[^/]+)?$/.test(path));
  listing.files = listing.files.filter((file) => isEntryPath(file.path));
  const { files: _, ...summary } = await loadListing(dir, listing);
  return summary;
}
