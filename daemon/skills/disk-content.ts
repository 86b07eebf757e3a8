import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { errnoOf } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { readRegularFile, readStartInto } from '../folders/exclusions.ts';
import { isEntryPath, loadedFile } from '../folders/files.ts';
import type { Listing } from '../folders/list.ts';
import { listSkillFiles } from '../folders/read.ts';
import type { LinkPolicy, SkillFile } from '../folders/types.ts';
import { isUnchanged, type Witness, witnessOf } from '../folders/witnesses.ts';
import type { SkillContent } from './content.ts';
import { plainTextChecksum } from './plain-text.ts';
import type { SkillRecord } from './table.ts';

/** They are all looked at in one go. A larger folder is listed afresh, which lets other callers in. */
const MOST_WITNESSES = 500;

type Described = Pick<SkillFile, 'hash' | 'encoding' | 'plainCrc'>;

/** By stamp, so that reading an ambient skill does not hash its unchanged files again. */
const described = new LRUCache<string, Described>({ max: 10_000 });

/** The folder of each record as it was last listed. Its files and subfolders are the `witnesses`. */
const listed = new LRUCache<SkillRecord, { witnesses: Witness[]; content: SkillContent }>({
  maxSize: 10_000,
  sizeCalculation: ({ witnesses }) => witnesses.length,
});

const borrowed = Buffer.allocUnsafeSlow(LIMITS.resultChars);

/** What `listContent` gave for the record, if the system says that nothing in its folder has changed since. */
export function unchangedContent(record: SkillRecord): SkillContent | undefined {
  const known = listed.get(record);
  return known?.witnesses.every(isUnchanged) ? known.content : undefined;
}

/** The files in the folder of an ambient skill. `isCurrent` says whether the record is still what the folder says. */
export async function listContent(
  record: SkillRecord,
  policy: LinkPolicy,
  isCurrent: () => boolean,
): Promise<SkillContent> {
  const { dir = '' } = record.fields;
  const since = Date.now();
  // If the folder is a link that is pointed elsewhere meanwhile, the new one may well look settled.
  const folder = witnessOf(dir, since);
  const { files, folders, warnings } = await listSkillFiles(dir, policy);
  const content = await describeAll(files);
  // A link may be pointed elsewhere, and what it led to may be moved.
  const paths = new Set([...folders, ...files.flatMap(({ path, realPath }) => [`${dir}/${path}`, realPath])]);
  // What was left out with a warning has no witness, and an edit may let it in.
  if (warnings.length > 0 || paths.size > MOST_WITNESSES) return content;
  const witnesses = [folder, ...[...paths].map((path) => witnessOf(path, since))];
  if (isCurrent()) listed.set(record, { witnesses, content });
  return content;
}

async function describeAll(found: Listing['files']): Promise<SkillContent> {
  const files: SkillFile[] = [];
  for (const { path, realPath, size, executable, stamp } of found) {
    const key = `${realPath}\0${stamp}`;
    const description = described.get(key) ?? (await describe(key, path, realPath));
    if (!description) continue;
    const { hash, encoding, plainCrc } = description;
    files.push({ path, hash, size, executable, encoding, plainCrc });
  }
  const realPaths = new Map(found.map(({ path, realPath }) => [path, realPath]));
  // The text always comes from the file: an edit through a memory map, or on a network drive, may not show in its times.
  return {
    files,
    read: ({ path }) => readRegularFile(realPaths.get(path) ?? ''),
    borrow: ({ path }) => readStartInto(borrowed, realPaths.get(path) ?? ''),
  };
}

/** Nothing for a file that has gone since it was listed, as an editor's temporary one does. */
async function describe(key: string, path: string, realPath: string): Promise<Described | undefined> {
  try {
    const { hash, encoding, bytes } = loadedFile(path, await readFile(realPath), false);
    const description = { hash, encoding, plainCrc: isEntryPath(path) ? plainTextChecksum(bytes) : undefined };
    described.set(key, description);
    return description;
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}
