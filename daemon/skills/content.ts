import { pace } from '../folders/pace.ts';
import { readSkillFolder } from '../folders/read.ts';
import type { LinkPolicy, LoadedFile, SkillFile } from '../folders/types.ts';
import type { Library } from '../library.ts';
import { listContent, unchangedContent } from './disk-content.ts';
import type { SkillRecord } from './table.ts';
import type { SkillView } from './view.ts';

/** The files of one state of a skill, wherever they are kept. */
export interface SkillContent {
  files: SkillFile[];
  read(file: SkillFile): Buffer;
  /** A faster `read` of a short file, for a caller with a checksum of its own. The bytes last only until the next. */
  borrow?(file: SkillFile): Buffer | undefined;
}

export function storedContent({ skills, blobs }: Library, record: SkillRecord): SkillContent {
  return {
    files: skills.filesOf(record.fields),
    read: (file) => blobs.get(file.hash),
    borrow: (file) => blobs.borrowUnchecked(file.hash),
  };
}

/** `contentOf`, if that takes no waiting. The record of an ambient skill is then known to be current as well. */
export function knownContent(view: SkillView, record: SkillRecord): SkillContent | undefined {
  return record.fields.dir ? unchangedContent(record) : storedContent(view.library, record);
}

/** For an ambient skill, what is on disk at this moment. */
export async function contentOf(view: SkillView, record: SkillRecord): Promise<SkillContent> {
  const isCurrent = (): boolean => view.rootOf(record)?.vouchesFor(record) ?? false;
  return knownContent(view, record) ?? listContent(record, policyOf(view, record), isCurrent);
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
