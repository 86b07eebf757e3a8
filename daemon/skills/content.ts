import { readFile } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import { errnoOf } from '../../protocol/errors.ts';
import { stampOf } from '../ambient/skill.ts';
import { readRegularFile } from '../folders/exclusions.ts';
import { loadedFile } from '../folders/files.ts';
import type { Listing } from '../folders/list.ts';
import { pace } from '../folders/pace.ts';
import { listSkillFiles, readSkillFolder } from '../folders/read.ts';
import type { LinkPolicy, LoadedFile, SkillFile } from '../folders/types.ts';
import type { Library } from '../library.ts';
import type { SkillRecord } from './table.ts';
import type { SkillView } from './view.ts';

/** The files of one state of a skill, wherever they are kept. */
export interface SkillContent {
  files: SkillFile[];
  read(file: SkillFile): Buffer;
}

/** They are all looked at in one go. A larger folder is listed afresh, which lets other callers in. */
const MOST_WITNESSES = 500;

type Described = Pick<SkillFile, 'hash' | 'encoding'>;

/** By stamp, so that reading an ambient skill does not hash its unchanged files again. */
const describedOnDisk = new LRUCache<string, Described>({ max: 10_000 });

/** A folder as it was last listed. `stamp` changes with any of its files and subfolders, which are the `witnesses`. */
const listedOnDisk = new LRUCache<string, { witnesses: string[]; stamp: string; content: SkillContent }>({
  maxSize: 10_000,
  sizeCalculation: ({ witnesses }) => witnesses.length,
});

export function storedContent({ skills, blobs }: Library, record: SkillRecord): SkillContent {
  return { files: skills.filesOf(record.fields), read: (file) => blobs.get(file.hash) };
}

/** For an ambient skill, what is on disk at this moment. */
export async function contentOf(view: SkillView, record: SkillRecord): Promise<SkillContent> {
  const { dir } = record.fields;
  if (!dir) return storedContent(view.library, record);
  const policy = policyOf(view, record);
  const key = `${policy.checkout}\0${dir}`;
  const known = listedOnDisk.get(key);
  if (known && known.stamp === stampOf('/', known.witnesses)) return known.content;
  const since = Date.now();
  const { files, folders, warnings } = await listSkillFiles(dir, policy);
  const content = await describeAll(files);
  // A link may be pointed elsewhere, and what it led to may be moved.
  const paths = files.flatMap(({ path, realPath }) => [`${dir}/${path}`, realPath]);
  const witnesses = [...new Set([dir, ...folders, ...paths])];
  // What was left out with a warning has no witness, and an edit may let it in.
  if (warnings.length === 0 && witnesses.length <= MOST_WITNESSES) {
    listedOnDisk.set(key, { witnesses, stamp: stampOf('/', witnesses, since), content });
  }
  return content;
}

async function describeAll(listed: Listing['files']): Promise<SkillContent> {
  const files: SkillFile[] = [];
  for (const { path, realPath, size, executable, stamp } of listed) {
    const key = `${realPath}\0${stamp}`;
    const described = describedOnDisk.get(key) ?? (await describe(key, path, realPath));
    if (!described) continue;
    const { hash, encoding } = described;
    files.push({ path, hash, size, executable, encoding });
  }
  const realPaths = new Map(listed.map(({ path, realPath }) => [path, realPath]));
  return { files, read: ({ path }) => readRegularFile(realPaths.get(path) ?? '') };
}

/** Nothing for a file that has gone since it was listed, as an editor's temporary one does. */
async function describe(key: string, path: string, realPath: string): Promise<Described | undefined> {
  try {
    const { hash, encoding } = loadedFile(path, await readFile(realPath), false);
    describedOnDisk.set(key, { hash, encoding });
    return { hash, encoding };
  } catch (error) {
    if (errnoOf(error) === 'ENOENT') return undefined;
    throw error;
  }
}

/** Every file with its bytes, each read once, so that hashes and bytes agree even while the folder is being edited. */
export async function loadFiles(view: SkillView, record: SkillRecord): Promise<LoadedFile[]> {
  if (record.fields.dir) return (await readSkillFolder(record.fields.dir, policyOf(view, record))).files;
  const { skills, blobs } = view.library;
  const loaded: LoadedFile[] = [];
  for (const file of skills.filesOf(record.fields)) {
    loaded.push({ ...file, bytes: await blobs.getInTurns(file.hash) });
    await pace();
  }
  return loaded;
}

function policyOf(view: SkillView, record: SkillRecord): LinkPolicy {
  return view.rootOf(record)?.policy ?? { checkout: record.fields.dir };
}
