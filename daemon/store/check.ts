import { chmodSync, rmSync } from 'node:fs';
import { dirname } from 'node:path';
import { ABORT, type RootDatabase } from 'lmdb';
import { damagedStore } from '../../protocol/backups.ts';
import { diskFull, freeBytes } from '../../protocol/disk.ts';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { parseJson } from '../../protocol/replies.ts';
import type { StoreCheck } from '../../protocol/store-check.ts';
import { hashBytes } from '../folders/files.ts';
import type { SkillFile } from '../folders/types.ts';
import type { SkillRecord } from '../skills/table.ts';
import { isShort, openFile, requireKnownFormat } from './file.ts';
import type { Revision } from './records.ts';

const NO_ROOM_BYTES = 1024 * 1024;
/** How the result of `Vault.seal` starts, as a JSON string. */
const SEALED = /"[0-9a-f]{12}\.[\w+/]{32}/;

/** The work of `skillgestured --check`. A daemon may be writing to the store meanwhile. */
export async function checkStoreFile(path: string, copyTo?: string): Promise<StoreCheck> {
  const root = openFile(path);
  try {
    requireKnownFormat(root, path);
    if (isShort(root, path)) readFreeList(root);
    if (!copyTo) return checkTables(root);
    await copy(root, copyTo);
    return await checkStoreFile(copyTo).finally(() => rmSync(`${copyTo}-lock`, { force: true }));
  } catch (error) {
    throw error instanceof SkillgestureError ? error : damagedStore(path, `is damaged (${messageOf(error)})`, '');
  } finally {
    await root.close();
  }
}

/** Only a writer looks at the list of free pages. */
function readFreeList(root: RootDatabase): void {
  root.transactionSync(() => {
    root.putSync('trial', '');
    return ABORT;
  });
}

async function copy(root: RootDatabase, to: string): Promise<void> {
  try {
    await root.backup(to, true);
  } catch (error) {
    throw freeBytes(dirname(to)) < NO_ROOM_BYTES ? diskFull(dirname(to), 'no backup was made') : error;
  }
  chmodSync(to, 0o600);
}

function checkTables(root: RootDatabase): StoreCheck {
  const tables = [...root.getKeys()].map((key) => {
    const name = String(key);
    return { name, table: root.openDB<Buffer, string>({ name, encoding: 'binary' }) };
  });
  const blobs = tables.find(({ name }) => name === 'blobs')?.table;
  const result: StoreCheck = { skills: 0, servers: 0, files: 0, hasSecrets: false, damage: [] };
  // One snapshot for everything, or a skill written during the check would seem to lack its files.
  const transaction = root.useReadTransaction();
  const sound = new Set<string>();
  for (const { key, value } of blobs?.getRange({ transaction }) ?? []) {
    if (hashBytes(value) === key) sound.add(key);
    else result.damage.push(`stored content ${String(key).slice(0, 12)} does not match its hash`);
    result.files++;
  }

  function checkFiles({ group, name, version, fields }: SkillRecord): void {
    const list = sound.has(fields.manifest) ? blobs?.get(fields.manifest, { transaction }) : undefined;
    const files: SkillFile[] | undefined = fields.onlyFile ? [fields.onlyFile] : list && JSON.parse(list.toString());
    const lost = files?.filter((file) => !sound.has(file.hash)).map((file) => file.path) ?? ['its list of files'];
    if (lost.length > 0) result.damage.unshift(`${group}/${name}, version ${version}, has lost ${lost.join(', ')}`);
  }

  for (const { name, table } of tables.filter((entry) => entry.table !== blobs)) {
    for (const { key, value } of table.getRange({ transaction })) {
      const text = value.toString();
      const parsed = parseJson(text);
      result.hasSecrets ||= !name.startsWith('skill.') && SEALED.test(text);
      if (parsed === undefined) result.damage.push(`the entry ${JSON.stringify(key)} of ${name} is unreadable`);
      else if (name === 'skill.revisions') checkFiles(parsed as SkillRecord);
      else if (name === 'skill.heads') result.skills += countLive(parsed);
      else if (name === 'mcp.heads') result.servers += countLive(parsed);
    }
  }
  transaction.done();
  return result;
}

function countLive(heads: unknown): number {
  return (heads as Revision<unknown>[]).filter((record) => !record.deleted).length;
}
