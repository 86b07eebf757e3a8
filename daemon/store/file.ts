import { existsSync, renameSync, rmSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { open, type RootDatabase } from 'lmdb';
import { damagedStore, restoreAdvice } from '../../protocol/backups.ts';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';

/** Raise it whenever a released build could misread what this one writes, and back a store up before migrating it. */
const STORE_FORMAT = 1;

// With overlapping sync, readers see data before it is flushed. With turn batching, a full disk kills the process.
const SETTINGS = {
  noSubdir: true,
  maxDbs: 48,
  overlappingSync: false,
  eventTurnBatching: false,
  permissionsMode: 0o600,
};

export async function openOrCreate(path: string): Promise<RootDatabase> {
  if (!existsSync(path)) return create(path);
  try {
    const root = openFile(path);
    // A sound store may be short too, when its last pages are free. Only reading all of it tells the two apart.
    if (isShort(root, path)) await (await import('../../protocol/store-check.ts')).checkStore(path);
    requireKnownFormat(root, path);
    return root;
  } catch (error) {
    if (!(error instanceof SkillgestureError) || error.code !== 'STORE_CORRUPT') throw error;
    throw new SkillgestureError(error.code, `${error.message} ${restoreAdvice(dirname(path))}`);
  }
}

/** The file gets its name only once it has its format, so one that lacks it is damaged and not merely new. */
function create(path: string): RootDatabase {
  const draft = `${path}.new`;
  for (const stale of [draft, `${draft}-lock`]) rmSync(stale, { force: true });
  const root = open({ path: draft, ...SETTINGS });
  root.transactionSync(() => root.openDB({ name: 'meta', encoding: 'json' }).putSync('format', STORE_FORMAT));
  renameSync(`${draft}-lock`, `${path}-lock`);
  renameSync(draft, path);
  return root;
}

export function openFile(path: string): RootDatabase {
  // LMDB would take an empty file for a new store.
  if (statSync(path).size === 0) throw damagedStore(path, 'is empty', '');
  try {
    return open({ path, ...SETTINGS });
  } catch (error) {
    if (messageOf(error).startsWith('MDB_')) throw damagedStore(path, 'is damaged, or is not a store', '');
    throw Object.assign(error as Error, { message: `${path} cannot be opened: ${messageOf(error)}` });
  }
}

export function isShort(root: RootDatabase, path: string): boolean {
  const { lastPageNumber, pageSize } = root.getStats() as { lastPageNumber: number; pageSize: number };
  return statSync(path).size < (lastPageNumber + 1) * pageSize;
}

export function requireKnownFormat(root: RootDatabase, path: string): void {
  const format = readFormat(root);
  if (typeof format !== 'number') throw damagedStore(path, 'is damaged, or is not a Skillgesture store', '');
  if (format <= STORE_FORMAT) return;
  const message = `${path} is from a newer version: it has format ${format}, and this release reads up to ${STORE_FORMAT}. Upgrade Skillgesture.`;
  throw new SkillgestureError('STORE_TOO_NEW', message);
}

function readFormat(root: RootDatabase): unknown {
  const existingOnly = { name: 'meta', encoding: 'json', create: false } as const;
  try {
    return root.openDB(existingOnly).get('format');
  } catch {
    return undefined;
  }
}
