import * as z from 'zod';
import type { Problem } from '../errors.ts';
import { method } from '../method.ts';
import { count, cursor, id, sessionId, skillName } from '../values.ts';

export type SourceMode = 'server' | 'mirrored' | 'filesystem';
export type SkillTier = 'user' | 'workspace' | 'tenant' | 'global';

export interface TreeNode {
  id: string;
  name: string;
  description: string;
  /** False also when a node above it is off. */
  enabled: boolean;
  version: number;
}

export interface Applicability {
  scope: 'global' | 'folder';
  matchedFolders: string[];
}

export interface TreeSkill extends TreeNode, Applicability {
  global: boolean;
  disableModelInvocation?: true;
  subskills: TreeNode[];
  subskillsOmitted?: number;
}

export interface Tree {
  sessionId?: string;
  sessionVersion?: number;
  catalogRevision: number;
  associationsRevision: number;
  folders: string[];
  workspace?: string;
  groups: (TreeNode & { skills: TreeSkill[] })[];
  nextCursor?: string;
}

export interface NodeRef {
  groupId: string;
  skillId?: string;
  subskillId?: string;
}

export interface Resource {
  path: string;
  mimeType: string;
  encoding: 'utf8' | 'base64';
  size: number;
  executable?: true;
}

export interface SkillRead extends Applicability {
  sessionId?: string;
  catalogRevision: number;
  kind: 'skill' | 'subskill';
  ref: NodeRef;
  name: string;
  description: string;
  version: number;
  /** A real folder from which the node's scripts run. */
  path?: string;
  /** A string on the wire. */
  markdown?: string | { toJSON(): string };
  resources?: Resource[];
  /** Pass as `resourceOffset` for the rest of `resources`. */
  nextResourceOffset?: number;
  subskills?: string[];
  resource?: Resource & { content: string };
  nextOffset?: number;
  warning?: string;
}

export interface SkillEntry {
  /** The record's id. `name` is the skill's id in the tree. */
  id: string;
  ref: string;
  name: string;
  description: string;
  tier: SkillTier;
  source_mode: SourceMode;
  version: number;
  /** The id of the record that wins instead. */
  shadowed_by?: string;
  enabled?: false;
  disable_model_invocation?: true;
}

export interface SkillDetail extends SkillEntry {
  title: string;
  /** Counts every change, those to subskills included. */
  revision: number;
  /** SKILL.md without its frontmatter. */
  body: string;
  files: Resource[];
  filesOmitted?: number;
  subskills?: string[];
  path?: string;
}

export interface Candidate extends Omit<SkillEntry, 'tier' | 'description'> {
  tier?: SkillTier;
  /** A workspace, or a folder on disk. */
  location: string;
  updatedAt: string;
  outcome: 'wins' | 'shadowed' | 'off' | 'not-applicable' | 'removed';
  reason: string;
  /** On a disk copy whose content is not that of the record shadowing it. */
  differs?: true;
}

export interface Explanation {
  name: string;
  workspace?: string;
  /** What asking for this name gives. */
  summary: string;
  candidates: Candidate[];
  /** Folders of this name that could not be read. */
  problems: Problem[];
}

const page = { offset: count.optional(), maxChars: z.int().min(1).optional() };
const recordOrName = { skill_id: z.string().max(700).optional(), name: skillName.optional() };

export const skillReadMethods = {
  'skill.tree': method('read', () =>
    z.strictObject({ sessionId, includeDisabled: z.boolean(), groupId: id, cursor }).partial(),
  ).returns<Tree>(),

  'skill.read': method('read', () =>
    z
      .strictObject({
        ref: skillName,
        sessionId,
        groupId: id,
        skillId: id,
        subskillId: id,
        resourcePath: z.string().max(4096),
        ...page,
        resourceOffset: count,
      })
      .partial(),
  ).returns<SkillRead>(),

  'skills.list': method('read', () =>
    z.strictObject({
      name: skillName.optional(),
      /** Only those that are on (the default), or only those that are off. */
      enabled: z.boolean().optional(),
      include_disabled: z.boolean().optional(),
      include_shadowed: z.boolean().optional(),
      include_global: z.boolean().default(true),
      limit: z.int().min(1).max(500).default(100),
      offset: count.default(0),
      sessionId: sessionId.optional(),
    }),
  ).returns<{ workspace?: string; skills: SkillEntry[]; next_offset: number | null }>(),

  'skills.get': method('read', () =>
    z.strictObject({
      ...recordOrName,
      ...page,
      include_disabled: z.boolean().optional(),
      sessionId: sessionId.optional(),
    }),
  ).returns<{ skill: SkillDetail; nextOffset?: number }>(),

  'skills.getFile': method('read', () =>
    z.strictObject({ ...recordOrName, path: z.string().max(4096), ...page, sessionId: sessionId.optional() }),
  ).returns<{ file: Resource & { content: string }; nextOffset?: number }>(),

  /** For a shell's Tab key. Of very many matches it gives a sample. */
  'skills.complete': method('local', () => z.strictObject({ prefix: z.string().max(450) })).returns<{
    candidates: { value: string; description: string }[];
  }>(),

  'skills.explain': method('read', () => z.strictObject({ name: skillName })).returns<Explanation>(),
};
