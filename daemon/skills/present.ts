import type { Applicability, Resource, SkillEntry, SkillTier, TreeNode } from '../../protocol/methods/skill-reads.ts';
import type { SkillFile } from '../folders/types.ts';
import { shorten } from '../paging.ts';
import { refOf, type Tier } from '../registry/precedence.ts';
import type { Soon } from '../soon.ts';
import { GLOBAL } from '../store/records.ts';
import type { Subskill } from './table.ts';
import type { SeenSkill, SkillView } from './view.ts';

/** The longest description that the Agent Skills rules allow. A longer one is stored, read and searched whole. */
const LISTED_DESCRIPTION_CHARS = 1024;
const LISTED_TITLE_CHARS = 200;

export const TIER_NAMES: Record<Tier, SkillTier> = { 1: 'user', 2: 'workspace', 3: 'tenant', 4: 'global' };

export function listEntry(view: SkillView, seen: SeenSkill): SkillEntry {
  const { record } = seen;
  return {
    id: record.id,
    ref: refOf(record),
    name: record.name,
    description: shorten(record.fields.description, LISTED_DESCRIPTION_CHARS),
    tier: TIER_NAMES[seen.tier],
    source_mode: record.source,
    version: record.version,
    shadowed_by: seen.shadowedBy?.id,
    enabled: view.offReason(seen) ? false : undefined,
    disable_model_invocation: record.fields.manualOnly || undefined,
  };
}

export function treeNode(view: SkillView, seen: SeenSkill, subskill?: Subskill): TreeNode {
  const { title, description } = subskill ?? seen.record.fields;
  return {
    id: subskill?.id ?? seen.record.name,
    name: shorten(title, LISTED_TITLE_CHARS),
    description: shorten(description, LISTED_DESCRIPTION_CHARS),
    enabled: !view.offReason(seen, subskill?.id),
    version: (subskill ?? seen.record).version,
  };
}

export function applicability({ record, places }: SeenSkill): Applicability {
  const isGlobal = record.workspace === GLOBAL && record.fields.global;
  const matchedFolders: string[] = [];
  for (const { folder, associated } of places) {
    if (folder && (!isGlobal || (associated.size > 0 && associated.has(refOf(record))))) matchedFolders.push(folder);
  }
  return { scope: isGlobal ? 'global' : 'folder', matchedFolders };
}

/** Its table takes milliseconds to load, and most starts need none. */
let mime: typeof import('mime').default | undefined;
/** Callers share these, and must not change them. */
const described = new WeakMap<SkillFile, Resource>();

export function describeResources(files: SkillFile[]): Soon<Resource[]> {
  if (!mime && files.some((file) => !file.mimeType)) {
    return import('mime').then((loaded) => {
      mime = loaded.default;
      return describeResources(files);
    });
  }
  return files.map((file) => described.get(file) ?? describeResource(file));
}

function describeResource(file: SkillFile): Resource {
  const { path, encoding, size, executable } = file;
  const guess = mime?.getType(path);
  // Extensions mislead for source code: `.ts` is registered as video.
  const fallback = encoding === 'utf8' ? 'text/plain' : 'application/octet-stream';
  const fits = guess && !(encoding === 'utf8' && /^(video|audio)\//.test(guess));
  const mimeType = file.mimeType ?? (fits ? guess : fallback);
  const resource = { path, mimeType, encoding, size, executable: executable || undefined };
  described.set(file, resource);
  return resource;
}
