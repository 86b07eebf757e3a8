import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { AmbientRoot } from '../ambient/root.ts';
import { readRegularFile } from '../folders/exclusions.ts';
import { openFolder } from '../folders/find.ts';
import { splitFrontmatter } from '../folders/frontmatter.ts';
import { listFolder } from '../folders/list.ts';
import type { NodeSummary } from '../folders/types.ts';
import type { Library } from '../library.ts';
import { refOf } from '../registry/precedence.ts';
import { storedContent } from '../skills/content.ts';
import type { SkillRecord } from '../skills/table.ts';
import type { SkillView } from '../skills/view.ts';
import { GLOBAL, type Shelf } from '../store/records.ts';
import type { SearchText } from './features.ts';
import type { DocumentLabel } from './text-index.ts';
import { hashText } from './words.ts';

/** A skill or one of its subskills. */
export interface SkillDocument extends Omit<DocumentLabel, 'gist'> {
  record: SkillRecord;
  node: NodeSummary;
  isSubskill: boolean;
}

/** Frontmatter in which authors say when a skill applies, with the lines that continue it. */
const TRIGGER_FIELD = /^[ \t]*(?:when[_-]to[_-]use|tags|keywords|triggers?):(.*(?:\r?\n[ \t-].*)*)/gim;
/** In any script, this fits the 512 tokens at which most models end. */
const SUMMARY_BYTES = 1200;
const TITLE_CHARS = 200;
const ON_DISK = 'disk\n';

const shelfAudience = ({ workspace, user }: Shelf): string => `shelf\n${workspace}\n${user}`;
const associatedAudience = (ref: string): string => `associated\n${ref}`;

export const rootAudience = ({ dir, policy }: AmbientRoot): string =>
  `${ON_DISK}${JSON.stringify([dir, policy.checkout])}`;
export const isAmbient = (audience: string): boolean => audience.startsWith(ON_DISK);
export const folderOf = (ambientAudience: string): string => JSON.parse(ambientAudience.slice(ON_DISK.length))[0];

export function audiencesOf({ shelves, viewpoint, roots }: SkillView): string[] {
  const associated = viewpoint.places.flatMap((place) => [...place.associated]);
  return [...shelves.map(shelfAudience), ...associated.map(associatedAudience), ...roots.map(rootAudience)];
}

/** One folder can be read as two roots, under different rules for links, so the root is part of the key. */
export function skillKey({ id, name }: SkillRecord, root?: AmbientRoot): string {
  return `${id}/${name}/${root ? hashText(rootAudience(root)) : ''}`;
}

export function parseKey(key: string): { id: string; name: string; subskillId?: string; skillKey: string } {
  const [id = '', name = '', root, subskillId] = key.split('/');
  return { id, name, subskillId, skillKey: `${id}/${name}/${root}` };
}

/** What a model is given to embed. */
export function summaryOf({ id, title, description }: NodeSummary): string {
  const text = `${(title || id).replaceAll('-', ' ')}: ${description}`;
  return Buffer.from(text.slice(0, SUMMARY_BYTES)).toString('utf8', 0, SUMMARY_BYTES);
}

export function nodeOf({ name, fields }: SkillRecord, subskillId?: string): NodeSummary | undefined {
  if (subskillId) return fields.subskills.find(({ id }) => id === subskillId);
  return { id: name, title: fields.title, description: fields.description, entry: fields.entry };
}

/** None for a skill that search never offers. */
export function documentsOf(record: SkillRecord, root?: AmbientRoot): SkillDocument[] {
  const { fields } = record;
  if (record.deleted || fields.manualOnly) return [];
  const isFolderSkill = record.workspace === GLOBAL && !fields.global;
  const storedAudience = isFolderSkill ? associatedAudience(refOf(record)) : shelfAudience(record);
  return [nodeOf(record) as NodeSummary, ...fields.subskills].map((node, position) => ({
    key: skillKey(record, root) + (position > 0 ? `/${node.id}` : ''),
    fingerprint: hashText(`${fields.manifest}\n${node.title}\n${node.description}`),
    audience: root ? rootAudience(root) : storedAudience,
    record,
    node,
    isSubskill: position > 0,
  }));
}

export function readEntry(library: Library, { record, node }: SkillDocument, root?: AmbientRoot): string {
  if (root && record.fields.dir) {
    const leadsToEntry = (path: string): boolean => `${node.entry}/`.startsWith(`${path}/`);
    const [file] = listFolder(openFolder(record.fields.dir), root.policy, leadsToEntry).files;
    return file ? legacyHookDecode(readRegularFile(file.realPath)) : '';
  }
  const { files, read } = storedContent(library, record);
  const file = files.find(({ path }) => path === node.entry);
  return file ? legacyHookDecode(read(file)) : '';
}

export function searchText({ record, node, isSubskill }: SkillDocument, markdown: string): SearchText {
  const { header = '', body } = splitFrontmatter(markdown);
  const triggers = [...header.matchAll(TRIGGER_FIELD)].map((match) => match[1]);
  return {
    names: [node.id, node.title.slice(0, TITLE_CHARS)],
    ref: isSubskill ? `${refOf(record)}/${node.id}` : refOf(record),
    description: node.description,
    body: [...(isSubskill ? [record.name] : []), ...triggers, body].join('\n'),
  };
}
