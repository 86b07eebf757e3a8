import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { LRUCache } from 'lru-cache';
import { errnoOf, messageOf, SkillgestureError } from '../../protocol/errors.ts';
import type { Resource, SkillRead } from '../../protocol/methods/skill-reads.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { readRegularFile } from '../folders/exclusions.ts';
import { checkSkillPath, loadedFile } from '../folders/files.ts';
import { splitFrontmatter } from '../folders/frontmatter.ts';
import type { SkillFile } from '../folders/types.ts';
import { jsonLength, pageOfText, roomFor, shorten, takePage } from '../paging.ts';
import { refOf } from '../registry/precedence.ts';
import { type Soon, withValue } from '../soon.ts';
import { contentOf, knownContent, type SkillContent } from './content.ts';
import { extractSkill } from './extract.ts';
import { type Address, findSeen, nodeRef, parseAddress, requireReadable, requireSubskill } from './lookup.ts';
import { folderOf, resourcesOf } from './nodes.ts';
import { borrowPlain, wholePlainText } from './plain-text.ts';
import { applicability, describeResources, listEntry } from './present.ts';
import type { Subskill } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

const DESCRIPTION_CHARS = 3000;
const SUBSKILL_LIST_CHARS = 2000;
const PAGED_FILE_BYTES = 64 * 1024;

/** A large file is read page by page, and would otherwise be loaded, checked and encoded for each. */
const pagedFiles = new LRUCache<string, string>({
  maxSize: 40_000_000,
  sizeCalculation: (text) => text.length + 1,
  ttl: 30_000,
  ttlAutopurge: true,
  updateAgeOnGet: true,
});

interface OpenNode {
  seen: SeenSkill;
  subskill?: Subskill;
  content: SkillContent;
  warning?: string;
}

type Page = { offset?: number; maxChars?: number };

export function readSkill(view: SkillView, args: Args<'skill.read'>): Soon<SkillRead> {
  return withValue(openNode(view, addressIn(view, args)), (node) =>
    withValue(runnablePath(view, node), (path) => {
      const result = describeNode(view, node, args.sessionId, path);
      if (args.resourcePath !== undefined) return addResource(result, view, node, args.resourcePath, args);
      if (node.content.files.length > 1) return addFilesAndMarkdown(result, view, node, args);
      result.resources = [];
      return addMarkdown(result, node, args, roomFor(view.caller, result));
    }),
  );
}

function describeNode(
  view: SkillView,
  { seen, subskill, warning }: OpenNode,
  sessionId?: string,
  path?: string,
): SkillRead {
  const { record } = seen;
  const { title, description } = subskill ?? record.fields;
  const { scope, matchedFolders } = applicability(seen);
  return {
    sessionId,
    catalogRevision: view.library.store.counter('catalogRevision'),
    kind: subskill ? 'subskill' : 'skill',
    ref: nodeRef(record, subskill?.id),
    name: shorten(title, 200),
    description: shorten(description, DESCRIPTION_CHARS),
    scope,
    matchedFolders,
    version: (subskill ?? record).version,
    path,
    warning,
  };
}

async function addResource(
  result: SkillRead,
  view: SkillView,
  node: OpenNode,
  path: string,
  page: Page,
): Promise<SkillRead> {
  const { file, nextOffset } = await readResource(node, path, page, roomFor(view.caller, result));
  return Object.assign(result, { nextOffset, resource: file });
}

function addFilesAndMarkdown(
  result: SkillRead,
  view: SkillView,
  node: OpenNode,
  args: Args<'skill.read'>,
): Soon<SkillRead> {
  const { seen, subskill, content } = node;
  const from = args.resourceOffset ?? 0;
  const files = resourcesOf(seen.record.fields, content.files, subskill).slice(from);
  return withValue(describeResources(files), (resources) => {
    const room = roomFor(view.caller, result);
    const { page, next, used } = takePage(resources, (resource) => resource, room / 3);
    result.resources = page;
    result.nextResourceOffset = next && from + page.length;
    result.subskills = subskill ? undefined : activeSubskills(view, seen);
    return addMarkdown(result, node, args, room - used - jsonLength(result.subskills));
  });
}

function addMarkdown(result: SkillRead, node: OpenNode, asked: Page, room: number): SkillRead {
  const wantsAll = !asked.offset && asked.maxChars === undefined;
  const whole = wantsAll && wholePlainText(node.content, entryOf(node), room);
  const page = whole ? undefined : pageOfText(markdownOf(node), asked, room);
  result.nextOffset = page?.nextOffset;
  result.markdown = whole || page?.content;
  return result;
}

export async function getSkill(view: SkillView, args: Args<'skills.get'>): Promise<Result<'skills.get'>> {
  const node = await openNode(view, addressOfRecordOrName(view, args), args.include_disabled);
  const { seen, subskill, content } = node;
  const { title, description, entry } = subskill ?? seen.record.fields;
  const others = subskill ? resourcesOf(seen.record.fields, content.files, subskill) : content.files;
  const files = await describeResources(others.filter((file) => file.path !== entry));
  const listed = takePage(files, (file) => file, roomFor(view.caller) / 3).page;
  const asSubskill = subskill && {
    ref: `${refOf(seen.record)}/${subskill.id}`,
    name: subskill.id,
    version: subskill.version,
  };
  const skill = Object.assign(listEntry(view, seen), asSubskill, {
    title: shorten(title, 200),
    description: shorten(description, DESCRIPTION_CHARS),
    revision: seen.record.revision,
    files: listed,
    filesOmitted: files.length - listed.length || undefined,
    subskills: subskill ? undefined : activeSubskills(view, seen),
    path: await runnablePath(view, node),
  });
  const { content: body, nextOffset } = pageOfText(
    splitFrontmatter(markdownOf(node)).body,
    args,
    roomFor(view.caller, skill),
  );
  return { nextOffset, skill: Object.assign(skill, { body }) };
}

export async function getSkillFile(view: SkillView, args: Args<'skills.getFile'>): Promise<Result<'skills.getFile'>> {
  const address = addressOfRecordOrName(view, args);
  const node = await openNode(view, address);
  const holder = node.seen.record.fields.subskills.find((subskill) =>
    ownPath(args.path).startsWith(folderOf(subskill)),
  );
  // A subskill that is switched off is not readable through its parent either.
  if (holder && !node.subskill) requireReadable(view, { ...address, subskillId: holder.id });
  return readResource(node, args.path, args, roomFor(view.caller), true);
}

function addressIn(view: SkillView, { ref, groupId, skillId, subskillId }: Args<'skill.read'>): Address {
  if (ref !== undefined && !groupId && !skillId) {
    const address = parseAddress(view, ref);
    return subskillId ? { ...address, subskillId } : address;
  }
  if (ref === undefined && skillId) return { groupId, skillId, subskillId };
  throw new SkillgestureError('INVALID_INPUT', 'Give either ref, such as "coding/git", or groupId and skillId.');
}

function addressOfRecordOrName(view: SkillView, args: { skill_id?: string; name?: string }): Address {
  const text = args.skill_id || args.name;
  if (text) return parseAddress(view, text);
  throw new SkillgestureError('INVALID_INPUT', 'Give the name of a skill, or its skill_id.');
}

/** Only an ambient skill that has changed, or has not been read lately, needs any waiting. */
function openNode(view: SkillView, address: Address, evenIfOff = false): Soon<OpenNode> {
  const seen = address.subskillId ? undefined : requireReadable(view, address, evenIfOff);
  const content = seen && knownContent(view, seen.record);
  return content ? { seen, content } : openCheckedNode(view, address, evenIfOff, seen);
}

async function openCheckedNode(
  view: SkillView,
  address: Address,
  evenIfOff: boolean,
  found?: SeenSkill,
): Promise<OpenNode> {
  // The subskill may be newer than the record of its ambient skill.
  if (address.subskillId) await view.current(() => findSeen(view, address));
  const seen = await view.current(() => requireReadable(view, address, evenIfOff), found);
  const subskill = address.subskillId ? requireSubskill(seen.record, address.subskillId) : undefined;
  try {
    return { seen, subskill, content: await contentOf(view, seen.record) };
  } catch (error) {
    const { dir, entry } = seen.record.fields;
    const isTooLarge = error instanceof SkillgestureError && error.code === 'LIMIT_EXCEEDED';
    if (!dir || !(isTooLarge || errnoOf(error) === 'EACCES')) throw error;
    // A folder too large to store, or with a file that may not be read, is still of use where it lies.
    const path = subskill?.entry ?? entry;
    const file = loadedFile(path, readRegularFile(join(dir, path)), false);
    const warning = `${messageOf(error).replace(/\.?$/, '.')} Its files are not listed; find them under path.`;
    return { seen, subskill, content: { files: [file], read: () => file.bytes }, warning };
  }
}

function markdownOf(node: OpenNode): string {
  const entry = entryOf(node);
  return borrowPlain(node.content, entry)?.toString() ?? legacyHookDecode(node.content.read(entry));
}

function entryOf({ seen, subskill, content }: OpenNode): SkillFile {
  const { entry } = subskill ?? seen.record.fields;
  const file = content.files.find(({ path }) => path === entry);
  if (file) return file;
  throw new SkillgestureError(
    'SKILL_NOT_FOUND',
    `${refOf(seen.record)} changed while it was being read. Read it again.`,
  );
}

function activeSubskills(view: SkillView, seen: SeenSkill): string[] | undefined {
  const active = seen.record.fields.subskills.filter(({ id }) => !view.offReason(seen, id));
  return active.length > 0 ? takePage(active, ({ id }) => id, SUBSKILL_LIST_CHARS).page : undefined;
}

/** A stored skill with no other files needs no folder. */
function runnablePath(view: SkillView, { seen: { record }, subskill, content }: OpenNode): Soon<string | undefined> {
  const hasOtherFiles = content.files.length > 1 + record.fields.subskills.length;
  if (!view.caller.local || !(record.fields.dir || hasOtherFiles)) return undefined;
  return withValue(record.fields.dir ?? extractSkill(view.library.home, record, content), (folder) =>
    folder && subskill ? join(folder, folderOf(subskill).slice(0, -1)) : folder,
  );
}

async function readResource(
  { seen: { record }, subskill, content }: OpenNode,
  asked: string,
  page: Page,
  room: number,
  withSubskills = false,
): Promise<{ file: Resource & { content: string }; nextOffset?: number }> {
  const path = ownPath(asked);
  checkSkillPath(path);
  const { entry } = subskill ?? record.fields;
  const isEntry = path === 'SKILL.md';
  const isOwn =
    withSubskills || isEntry || resourcesOf(record.fields, content.files, subskill).some((file) => file.path === path);
  const fullPath = isEntry ? entry : folderOf({ entry }) + path;
  const file = isOwn ? content.files.find((candidate) => candidate.path === fullPath) : undefined;
  const [resource] = await describeResources(file ? [{ ...file, path }] : []);
  if (!file || !resource) {
    const message = `${refOf(record)} has no file "${shorten(path, 200)}". Read the skill for the list of its files.`;
    throw new SkillgestureError('RESOURCE_NOT_FOUND', message);
  }
  const step = file.encoding === 'base64' ? 4 : 1;
  const { content: text, nextOffset } = pageOfText(
    encoded(content, file),
    page,
    room - JSON.stringify(resource).length,
    step,
  );
  return { nextOffset, file: { ...resource, content: text } };
}

/** Skills often link to their files as `./path`. */
function ownPath(path: string): string {
  return path.replace(/^\.\//, '');
}

function encoded(content: SkillContent, file: SkillFile): string {
  const key = file.hash + file.encoding;
  const text = pagedFiles.get(key) ?? content.read(file).toString(file.encoding);
  if (file.size > PAGED_FILE_BYTES) pagedFiles.set(key, text);
  return text;
}
