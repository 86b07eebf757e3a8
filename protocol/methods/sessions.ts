import * as z from 'zod';
import { method } from '../method.ts';
import { count, cursor, folder, id, sessionId, skillName } from '../values.ts';

export interface Session {
  schemaVersion: 1;
  sessionId: string;
  label: string;
  version: number;
  /** Canonical, distinct and sorted. */
  folders: string[];
  createdAt: string;
  updatedAt: string;
}

export interface Association {
  folder: string;
  /** Sorted `group/skill` refs. */
  skills: string[];
  /** Those of `skills` that also apply in subfolders and worktrees. */
  recursive?: string[];
}

const label = z.string().trim().max(120);
const folders = z.array(folder).max(100);

export const sessionMethods = {
  /** With a `sessionId` it resumes, ignores the rest and writes nothing. */
  'session.open': method('local', () => z.strictObject({ sessionId, label, folders }).partial()).returns<{
    session: Session;
    resumed: boolean;
  }>(),

  'session.configure': method('local', () =>
    z.strictObject({
      sessionId,
      folders,
      mode: z.enum(['replace', 'add', 'remove']).default('replace'),
      label: label.optional(),
      expectedVersion: count.optional(),
    }),
  ).returns<{ session: Session }>(),

  'session.list': method('local', () => z.strictObject({ cursor: cursor.optional() })).returns<{
    sessions: Omit<Session, 'schemaVersion'>[];
    nextCursor?: string;
  }>(),

  'session.close': method('local', () => z.strictObject({ sessionId })).returns<{ sessionId: string; closed: true }>(),

  /** Replaces the folder's whole set. */
  'association.set': method('local', () =>
    z.strictObject({
      folder,
      skills: z.array(z.strictObject({ groupId: id, skillId: id })),
      recursive: z.boolean().optional(),
      expectedRevision: count.optional(),
    }),
  ).returns<Association & { associationsRevision: number; skillsOmitted?: number; note?: string }>(),

  /** Adds one skill to the folder's set, or takes one out. */
  'association.change': method('local', () =>
    z.strictObject({ folder, name: skillName, recursive: z.boolean().optional(), remove: z.boolean().optional() }),
  ).returns<Association & { ref: string; associationsRevision: number; note?: string }>(),

  'association.list': method('local', () => z.strictObject({ folder, cursor }).partial()).returns<{
    associations: Association[];
    associationsRevision: number;
    nextCursor?: string;
  }>(),
};
