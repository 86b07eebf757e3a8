import type { WireError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import type { LoadedFile, NodeSummary, SkillFolder } from '../folders/types.ts';
import { ANYONE, GLOBAL, type Shelf, type Slot } from '../store/records.ts';

/** The `id` of the daemon's own store. */
export const LOCAL_REGISTRY = '';

export interface RecordHead extends Slot {
  /** `hashFiles` of the record's files. */
  contentHash: string;
}

export interface ResolvedSkill extends RecordHead {
  description: string;
  subskills: (NodeSummary & { off: boolean })[];
  /** The real folder of an ambient skill. */
  dir?: string;
}

export interface RecordChange {
  key: Slot;
  /** The content hash that the record must still have; undefined if it must not exist. */
  expected: string | undefined;
  /** Undefined removes the record. */
  skill: SkillFolder | undefined;
}

export interface ChangeOutcome {
  error?: WireError;
  /** The record that the caller gets instead of the one written. */
  shadowedBy?: string;
}

/** All that the sync engine asks of a registry, as one caller sees it. The local store is one; a team server another. */
export interface SkillRegistry {
  /** Links are remembered under it, so one folder can be linked to several registries. */
  readonly id: string;
  /** Writes to the scope land on the first. Any others bear earlier names of the same workspace. */
  shelves(scope: SkillScope): Promise<[Shelf, ...Shelf[]]>;
  /** The live records of one shelf, shadowed and switched-off ones included; only those of one name if given. */
  list(shelf: Shelf, name?: string): Promise<RecordHead[]>;
  /** The winner for a name or ref, or the best record in one scope. Throws SKILL_NOT_FOUND or AMBIGUOUS_NAME. */
  find(name: string, scope?: SkillScope): Promise<RecordHead>;
  /** Every winner that is switched on, best tier first, as if the ambient skills in ignored folders were not there. */
  resolved(isIgnored: (realDir: string) => boolean): Promise<ResolvedSkill[]>;
  files(record: RecordHead): Promise<LoadedFile[]>;
  /** Durable on return. One outcome for each change, in order; a refused change does not stop the others. */
  write(changes: RecordChange[]): Promise<ChangeOutcome[]>;
}

export function shelfKey({ workspace, user }: Shelf): string {
  return `${workspace}\n${user}`;
}

export function slotKey(slot: Slot): string {
  return `${shelfKey(slot)}\n${slot.group}/${slot.name}\n${slot.source}`;
}

export function slotOf({ workspace, user, group, name, source }: Slot): Slot {
  return { workspace, user, group, name, source };
}

/** A shelf as people know it, such as `workspace shop`. */
export function describeShelf({ workspace, user }: Shelf): string {
  if (workspace === GLOBAL) return 'the global scope';
  if (workspace.startsWith('_')) return 'this checkout';
  return user === ANYONE ? `workspace ${workspace}` : `your user scope in workspace ${workspace}`;
}
