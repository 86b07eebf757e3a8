import * as z from 'zod';
import { method } from '../method.ts';
import { parseJson } from '../replies.ts';
import { count, cursor, id, isBase64, sessionId, skillName, skillScope } from '../values.ts';
import type { NodeRef, Resource, SkillEntry, TreeNode } from './skill-reads.ts';

export interface StoredNode extends TreeNode {
  resources: Resource[];
}

export interface StoredSkill extends StoredNode {
  global: boolean;
  subskills: StoredNode[];
}

export interface Written {
  catalogRevision: number;
  /** The record that callers here get instead of the one just written. */
  shadowed_by?: string;
  /** Why the write does not show here, when it does not. */
  note?: string;
}

export interface HistoryEntry {
  /** Counts every change of the record. A change to a subskill leaves the skill's `version` as it is. */
  revision: number;
  version: number;
  action: string;
  /** The user, and the agent or interface that they used. */
  by: string;
  via: string;
  at: string;
  /** The fields and files that differ from the revision before. */
  changed: string[];
  deleted?: true;
}

const path = z.string().max(4096);
const mimeType = z
  .string()
  .min(1)
  .max(120)
  .regex(/^[ -~]+$/, 'must be printable ASCII');
const text = z.string().refine((value) => !value.includes('\0'), 'must not hold NUL');
const base64 = z.string().refine(isBase64, 'is not base64');

const groupFields = {
  id,
  name: text.trim().min(1).max(120).optional(),
  description: text.trim().max(1024).optional(),
  enabled: z.boolean().optional(),
  expectedVersion: count.optional(),
};

const target = { scope: skillScope.optional(), sessionId: sessionId.optional() };

const resource = z
  .strictObject({
    path,
    content: z.string(),
    encoding: z.enum(['utf8', 'base64']).default('utf8'),
    mimeType: mimeType.default('text/plain'),
    executable: z.boolean().optional(),
  })
  .refine((file) => file.encoding === 'utf8' || isBase64(file.content), { path: ['content'], error: 'is not base64' });

const contentFields = {
  markdown: text.optional(),
  resources: z.array(resource).optional(),
  resourcesMode: z.enum(['replace', 'merge']).default('replace'),
};

/** The three ids, which a model may send as a JSON string, or a name as `skill_read` takes it. */
const nodeRef = z.preprocess(
  (ref: NodeRef | string) => (typeof ref === 'string' && ref.startsWith('{') ? (parseJson(ref) ?? ref) : ref),
  z.union([z.strictObject({ groupId: id, skillId: id.optional(), subskillId: id.optional() }), skillName], {
    error: 'must be {groupId, skillId?, subskillId?}, or a name such as "coding/git"',
  }),
);
const node = { ref: nodeRef, ...target };
/** A point in a node's history, by either count. */
const moment = { version: count.optional(), revision: count.optional() };

type NodeResult = { kind: 'group' | 'skill' | 'subskill'; ref: NodeRef; version: number } & Written;

export const skillWriteMethods = {
  'group.upsert': method('admin', () => z.strictObject(groupFields)).returns<
    { group: TreeNode & { skills: TreeNode[]; skillsOmitted?: true }; created: boolean } & Written
  >(),

  'skill.upsert': method('write', () =>
    z.strictObject({ groupId: id, ...groupFields, ...contentFields, global: z.boolean().optional(), ...target }),
  ).returns<{ skill: StoredSkill; groupId: string; created: boolean } & Written>(),

  'subskill.upsert': method('write', () =>
    z.strictObject({ groupId: id, skillId: id, ...groupFields, ...contentFields, ...target }),
  ).returns<{ subskill: StoredNode; groupId: string; skillId: string; created: boolean } & Written>(),

  /** Creates a skill or patches the one of that name. Files are merged into those that it has. */
  'skills.save': method('write', () =>
    z.strictObject({
      name: skillName,
      description: text.trim().min(1).max(1024).optional(),
      body: text.optional(),
      version: z.string().max(100).optional(),
      license: z.string().max(500).optional(),
      compatibility: z.string().max(500).optional(),
      allowed_tools: z.union([z.string(), z.array(z.string())]).optional(),
      source_mode: z.enum(['server', 'mirrored']).default('server'),
      metadata: z.record(z.string(), z.unknown()).optional(),
      files: z
        .array(
          z.strictObject({
            path,
            content_b64: base64,
            mime_type: mimeType.optional(),
            executable: z.boolean().optional(),
          }),
        )
        .optional(),
      remove_files: z.array(path).optional(),
      /** Starts from nothing, whatever the name means now, and fails if the slot is taken. */
      create: z.boolean().optional(),
      expectedVersion: count.optional(),
      ...target,
    }),
  ).returns<{ skill: SkillEntry & { revision: number }; created: boolean } & Written>(),

  /** Without `scope` it switches the ref everywhere; with `workspace`, only in the caller's. */
  'node.setEnabled': method('write', () =>
    z.strictObject({ ...node, enabled: z.boolean(), expectedVersion: count.optional() }),
  ).returns<NodeResult & { enabled: boolean }>(),

  'node.delete': method('write', () => z.strictObject({ ...node, expectedVersion: count.optional() })).returns<
    NodeResult & { deleted: true }
  >(),

  /** Newest first. */
  'node.history': method('read', () => z.strictObject({ ...node, cursor: cursor.optional() })).returns<{
    ref: NodeRef;
    history: HistoryEntry[];
    nextCursor?: string;
  }>(),

  /** By default, what the last change did. `from` and `to` are versions. */
  'node.diff': method('read', () => z.strictObject({ ...node, from: count.optional(), to: count.optional() })).returns<{
    ref: NodeRef;
    from: number;
    to: number;
    diff: string;
  }>(),

  /** Makes an old state the newest. With neither `version` nor `revision`, it undoes the last edit or delete. */
  'node.restore': method('write', () =>
    z.strictObject({ ...node, ...moment, expectedVersion: count.optional() }),
  ).returns<NodeResult & { restoredFrom: number }>(),
};
