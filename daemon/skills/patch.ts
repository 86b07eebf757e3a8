import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SkillgestureError } from '../../protocol/errors.ts';
import { parseSkillDocument, type SkillDocument } from '../folders/document.ts';
import { checkSkillPath, isEntryPath, loadedFile } from '../folders/files.ts';
import type { LoadedFile } from '../folders/types.ts';
import type { Library } from '../library.ts';
import type { Draft } from './draft.ts';
import { hasHeader, headerEntry } from './header-fields.ts';
import { folderOf, ownedBy } from './nodes.ts';
import { plainTextChecksum } from './plain-text.ts';
import type { Subskill } from './table.ts';

/** A file that does not say whether it is executable stays as the file that it replaces was. */
type SentFile = Omit<LoadedFile, 'executable'> & { executable?: boolean };

/** What a write says of one node. What it leaves out is kept. */
export interface NodePatch {
  title?: string;
  description?: string;
  markdown?: { text: string; file: LoadedFile };
  /** `markdown` as parsed, if its frontmatter can be. */
  document?: SkillDocument;
  /** With paths relative to the node's folder. */
  resources?: SentFile[];
  replacesResources?: boolean;
  removedPaths?: string[];
}

/** Markdown from a tool is stored whatever its first lines hold, as they may be no frontmatter at all. */
export async function documentOf(markdown: string | undefined): Promise<SkillDocument | undefined> {
  return markdown && hasHeader(markdown) ? parseSkillDocument(markdown).catch(() => undefined) : undefined;
}

/** Other writers wait for whatever a transaction does, so the text is best encoded and hashed before it. */
export function sentMarkdown(text: string | undefined): NodePatch['markdown'] {
  return text === undefined ? undefined : { text, file: markdownFile('SKILL.md', text) };
}

export function blankDraft(title: string): Draft {
  const files = [markdownFile('SKILL.md', `# ${title}`)];
  return { title, description: '', entry: 'SKILL.md', global: false, manualOnly: false, subskills: [], files };
}

export function withBlankSubskill(draft: Draft, id: string, title: string): { draft: Draft; subskill: Subskill } {
  const subskill = { id, title, description: '', entry: `subskills/${id}/SKILL.md`, version: 0 };
  const files = [...draft.files, markdownFile(subskill.entry, `# ${title}`)];
  return { draft: { ...draft, subskills: [...draft.subskills, subskill], files }, subskill };
}

export function markdownIn({ blobs }: Library, draft: Draft, entry = draft.entry): string {
  const file = draft.files.find(({ path }) => path === entry);
  return file ? legacyHookDecode((file as Partial<LoadedFile>).bytes ?? blobs.get(file.hash)) : '';
}

/** Applies the patch to the subskill or, given none, to the skill itself. */
export function patchNode(library: Library, draft: Draft, patch: NodePatch, subskill?: Subskill): Draft {
  const node = subskill ?? draft;
  const { markdown, document } = patch;
  const rewordsItself =
    patch.description === undefined &&
    document?.description !== undefined &&
    document.description !== node.description &&
    headerEntry(markdown?.text ?? '', 'description') !==
      headerEntry(markdownIn(library, draft, node.entry), 'description');
  const summary = {
    title: patch.title ?? node.title,
    description: patch.description ?? ((rewordsItself && document.description) || node.description),
  };
  const files = patchFiles(draft, patch, subskill);
  if (!subskill) {
    // Markdown without frontmatter says nothing of who may invoke the skill.
    const speaks = document && Object.keys(document.frontmatter).length > 0;
    return { ...draft, ...summary, files, manualOnly: speaks ? document.manualOnly : draft.manualOnly };
  }
  const patched = { ...subskill, ...summary, version: subskill.version + 1 };
  return { ...draft, files, subskills: draft.subskills.map((other) => (other === subskill ? patched : other)) };
}

function patchFiles(draft: Draft, patch: NodePatch, subskill?: Subskill): Draft['files'] {
  const { entry } = subskill ?? draft;
  const folder = folderOf({ entry });
  const owns = ownedBy(draft, subskill);
  const locate = (relativePath: string): string => {
    checkSkillPath(relativePath);
    const path = folder + relativePath;
    if (owns(path) && !isEntryPath(path)) return path;
    const message = `The file "${relativePath}" is a SKILL.md or belongs to a subskill. Set it with markdown, or with subskill.upsert.`;
    throw new SkillgestureError('INVALID_INPUT', message);
  };
  const wasExecutable = new Set(draft.files.filter((file) => file.executable).map((file) => file.path));
  const added = (patch.resources ?? []).map((file) => {
    const path = locate(file.path);
    return { ...file, path, executable: file.executable ?? wasExecutable.has(path) };
  });
  if (patch.markdown) added.push({ ...patch.markdown.file, path: entry });
  const gone = new Set([...added.map(({ path }) => path), ...(patch.removedPaths ?? []).map(locate)]);
  const isReplaced = (path: string): boolean => Boolean(patch.replacesResources) && path !== entry && owns(path);
  return [...draft.files.filter(({ path }) => !gone.has(path) && !isReplaced(path)), ...added];
}

function markdownFile(path: string, markdown: string): LoadedFile {
  const bytes = Buffer.from(markdown.endsWith('\n') ? markdown : `${markdown}\n`);
  return Object.assign(loadedFile(path, bytes, false), { plainCrc: plainTextChecksum(bytes) });
}
