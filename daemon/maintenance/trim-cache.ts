import { existsSync, lstatSync, mkdtempSync, readdirSync, renameSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { homePath } from '../../protocol/home.ts';
import { pace } from '../folders/pace.ts';

const MAX_BYTES = 512 * 1024 * 1024;
const MAX_IDLE_MS = 30 * 86_400_000;
/** An agent that was given a folder this recently may be about to run a script from it. */
const IN_USE_MS = 10 * 60_000;

let underWay: Promise<void> | undefined;

/** Drops the extracted skills that were used longest ago, until the rest fit. A read extracts one again. */
export function trimExtracted(home: string): Promise<void> {
  underWay ??= trim(homePath(home, 'extracted')).finally(() => {
    underWay = undefined;
  });
  return underWay;
}

async function trim(cache: string): Promise<void> {
  const folders: { path: string; usedAt: number }[] = [];
  for (const name of existsSync(cache) ? readdirSync(cache) : []) {
    folders.push({ path: join(cache, name), usedAt: lastUse(join(cache, name)) });
    await pace();
  }
  let bytes = 0;
  for (const { path } of folders.sort((a, b) => b.usedAt - a.usedAt)) {
    if (bytes <= MAX_BYTES) bytes += await sizeOf(path);
    const idleMs = Date.now() - lastUse(path);
    if (idleMs < IN_USE_MS || (bytes <= MAX_BYTES && idleMs < MAX_IDLE_MS)) continue;
    // It leaves by one rename, so nobody finds half of it.
    const doomed = mkdtempSync(`${path}.part-`);
    renameSync(path, join(doomed, 'old'));
    await rm(doomed, { recursive: true, force: true });
  }
}

function lastUse(path: string): number {
  return lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? Date.now();
}

/** Measured on disk, since scripts leave files of their own beside themselves. */
async function sizeOf(path: string): Promise<number> {
  await pace();
  const stats = lstatSync(path, { throwIfNoEntry: false });
  let bytes = stats?.size ?? 0;
  for (const name of stats?.isDirectory() ? readdirSync(path) : []) bytes += await sizeOf(join(path, name));
  return bytes;
}
