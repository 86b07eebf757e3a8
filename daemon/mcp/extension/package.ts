import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type Skill, type SkillReadResult, skillEntry } from '@modelcontextprotocol/server/ext/skills';
import { LRUCache } from 'lru-cache';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { hashBytes } from '../../folders/files.ts';
import { normaliseSkillMarkdown, toSpecName } from '../../folders/normalise.ts';
import type { SkillFile } from '../../folders/types.ts';
import { contentOf, type SkillContent } from '../../skills/content.ts';
import { fitsExtension } from '../../skills/extension-limits.ts';
import { headerEntry, setHeaderFields } from '../../skills/header-fields.ts';
import { resourcesOf } from '../../skills/nodes.ts';
import { describeResources } from '../../skills/present.ts';
import type { SkillRecord, Subskill } from '../../skills/table.ts';
import type { SeenSkill, SkillView } from '../../skills/view.ts';
import { fileUri, folderUri } from './uri.ts';

export interface ServedFile extends SkillFile {
  read(): Buffer;
}

/** A skill as the extension serves it. Each SKILL.md is normalised on the way out; what is stored never changes. */
export interface SkillPackage {
  /** The skill's own entry, then one for each subskill that is on. */
  entries: Skill[];
  files: ServedFile[];
}

interface Manifest {
  bytes: Buffer;
  hash: string;
  frontmatter: Skill['frontmatter'];
}

const manifests = new LRUCache<string, Manifest>({
  maxSize: 4_000_000,
  sizeCalculation: ({ bytes }) => bytes.length + 500,
});

/** Nothing for a skill that the extension cannot carry. */
export async function packageOf(view: SkillView, seen: SeenSkill): Promise<SkillPackage | undefined> {
  const { record } = seen;
  const content = await contentOf(view, record).catch((error: unknown) => {
    if (!(error instanceof SkillgestureError)) throw error;
  });
  if (!content) return undefined;
  const files: ServedFile[] = [];
  const nodes: { folder: string; frontmatter: Skill['frontmatter'] }[] = [];
  for (const subskill of [undefined, ...record.fields.subskills.filter(({ id }) => !view.offReason(seen, id))]) {
    const manifest = await manifestOf(record, content, subskill);
    if (!manifest) return undefined;
    const { bytes, hash, frontmatter } = manifest;
    const folder = subskill ? `subskills/${toSpecName(subskill.id)}/` : '';
    const storedFolder = subskill ? subskill.entry.replace(/[^/]*$/, '') : '';
    nodes.push({ folder, frontmatter });
    files.push({
      path: `${folder}SKILL.md`,
      hash,
      size: bytes.length,
      executable: false,
      encoding: 'utf8',
      read: () => bytes,
    });
    for (const file of resourcesOf(record.fields, content.files, subskill)) {
      files.push({
        ...file,
        path: folder + file.path,
        read: () => content.read({ ...file, path: storedFolder + file.path }),
      });
    }
  }
  if (!fitsExtension(files)) return undefined;
  const root = folderUri(record);
  const entries = nodes.map(({ folder, frontmatter }) => ({
    uri: fileUri(root, `${folder}SKILL.md`),
    frontmatter,
    resources: files
      .filter(({ path }) => path.startsWith(folder))
      .map(({ path, hash, size }) => ({ uri: fileUri(root, path), digest: `sha256:${hash}`, size })),
  }));
  return { entries, files };
}

export async function readServed(file: ServedFile): Promise<SkillReadResult> {
  const [described] = await describeResources([file]);
  const bytes = file.read();
  // JSON spells a control character with six bytes, so large text is safer as base64.
  const asText = file.encoding === 'utf8' && bytes.length <= 1024 * 1024 && isUtf8(bytes);
  return { ...(asText ? { text: bytes.toString() } : { bytes }), mimeType: described?.mimeType };
}

async function manifestOf(
  record: SkillRecord,
  content: SkillContent,
  subskill?: Subskill,
): Promise<Manifest | undefined> {
  const { entry, title, description } = subskill ?? record.fields;
  const file = content.files.find(({ path }) => path === entry);
  if (!file) return undefined;
  const node = { name: toSpecName(subskill?.id ?? record.name), description: description || title };
  const key = [file.hash, node.name, node.description, record.fields.manualOnly].join('\0');
  const known = manifests.get(key);
  if (known) return known;
  let stored = content.read(file);
  if (record.fields.manualOnly && !headerEntry(legacyHookDecode(stored), 'disable-model-invocation')) {
    stored = Buffer.from(setHeaderFields(legacyHookDecode(stored), { 'disable-model-invocation': true }));
  }
  const bytes = await normaliseSkillMarkdown(stored, node);
  const checked = await skillEntry(node.name, { 'SKILL.md': bytes }).catch(() => undefined);
  const manifest = checked && { bytes, hash: hashBytes(bytes), frontmatter: checked.frontmatter };
  manifests.set(key, manifest);
  return manifest;
}
