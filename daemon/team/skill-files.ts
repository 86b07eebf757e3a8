import { SkillgestureError } from '../../protocol/errors.ts';
import type { FileEntry, SkillFiles } from '../../protocol/methods/team.ts';
import type { Args } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import { checkSkillPath, hashFiles, isEntryPath } from '../folders/files.ts';
import type { SkillFile } from '../folders/types.ts';
import type { Library } from '../library.ts';
import { shorten } from '../paging.ts';
import { refOf } from '../registry/precedence.ts';
import { contentOf } from '../skills/content.ts';
import { parseAddress, requireReadable } from '../skills/lookup.ts';
import { describeResources } from '../skills/present.ts';
import { SkillView } from '../skills/view.ts';

/** How much content one answer carries, beyond its first item. Loading it holds up other callers. */
export const PAGE_BYTES = 2 * 1024 * 1024;

const KINDS = new Map<string | undefined, FileEntry['kind']>([
  ['scripts', 'script'],
  ['references', 'reference'],
  ['assets', 'asset'],
]);

export async function skillFiles(library: Library, caller: Caller, args: Args<'skills.files'>): Promise<SkillFiles> {
  const view = await SkillView.open(library, caller);
  const address = parseAddress(view, args.name);
  if (address.subskillId) {
    throw new SkillgestureError('INVALID_INPUT', `A subskill's files are its skill's. Name ${address.skillId}.`);
  }
  const { record: newest } = requireReadable(view, address, true);
  const [record] = args.revision === undefined ? [newest] : library.skills.history(newest.id, args.revision);
  if (!record || record.revision !== (args.revision ?? newest.revision)) {
    throw new SkillgestureError('VERSION_NOT_FOUND', `${refOf(newest)} has revisions 1 to ${newest.revision}.`);
  }
  const { entry, description } = record.fields;
  const { files, read } = await contentOf(view, record);
  const wanted = args.path === undefined ? files.slice(args.offset) : [fileAt(files, args.path, entry)];
  let room = args.content ? PAGE_BYTES : Number.POSITIVE_INFINITY;
  const page = wanted.filter(({ size }, at) => {
    room -= size;
    return room >= 0 || at === 0;
  });
  const described = await describeResources(page);
  return {
    id: record.id,
    name: record.name,
    description,
    version: record.version,
    revision: record.revision,
    file_count: files.length,
    manifest_hash: fileAt(files, entry, entry).hash,
    bundle_hash: hashFiles(files),
    files: page.map((file, at) => ({
      path: file.path,
      kind: isEntryPath(file.path) ? 'manifest' : (KINDS.get(/^[^/]*(?=\/)/.exec(file.path)?.[0]) ?? 'other'),
      size_bytes: file.size,
      content_hash: file.hash,
      mime_type: described[at]?.mimeType ?? 'application/octet-stream',
      executable: file.executable,
    })),
    attachments: args.content ? page.map(read) : undefined,
    next_offset: page.length < wanted.length ? args.offset + page.length : undefined,
  };
}

function fileAt(files: SkillFile[], path: string, entry: string): SkillFile {
  checkSkillPath(path);
  const file = files.find((candidate) => candidate.path === (path === 'SKILL.md' ? entry : path));
  if (file) return file;
  throw new SkillgestureError('RESOURCE_NOT_FOUND', `The skill has no file "${shorten(path, 200)}". List its files.`);
}
