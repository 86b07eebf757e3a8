import * as z from 'zod';
import type { Problem } from '../errors.ts';
import { method } from '../method.ts';
import { folder, id, nothing, skillName, skillScope } from '../values.ts';

export type SyncAction = 'push' | 'pull' | 'delete-registry' | 'delete-disk' | 'conflict';

export type SyncReason =
  | 'added'
  | 'changed'
  | 'deleted'
  /** One side lost it and deletions do not flow, so the other side's copy comes back. */
  | 'restored'
  | 'both-added'
  | 'both-changed'
  | 'changed-and-deleted';

export interface SyncChange {
  ref: string;
  dir: string;
  /** Where the record is, such as `workspace shop`. */
  shelf: string;
  action: SyncAction;
  reason: SyncReason;
  /** `planned` in a dry run. `held` is a conflict, or a change that the command's flags do not allow. */
  state: 'done' | 'planned' | 'held';
  /** From the registry's copy to the folder's. */
  diff?: string;
  /** Where the local files that were overwritten have been kept. */
  savedTo?: string;
  /** Where the version that a push replaced had come from, if not from this folder. */
  replaced?: string;
}

export interface SyncReport {
  path: string;
  /** For a git repository. */
  commit?: string;
  /** The shelves of the records involved. */
  shelves: string[];
  changes: SyncChange[];
  unchanged: number;
  /** A change that failed is here, and not among the changes. */
  problems: Problem[];
}

export interface GitOrigin {
  /** Without credentials. */
  url: string;
  /** A branch, tag or commit; the default branch if absent. */
  ref?: string;
  subfolder?: string;
}

export interface GitSource extends GitOrigin {
  id: string;
  commit: string;
  shelf: string;
  /** The refs of the skills that came from it. */
  skills: string[];
}

const dryRun = z.boolean().default(false);
const prefer = z.enum(['local', 'registry']).optional();
const safety = { dryRun, prefer, prune: z.boolean().default(false) };
const destination = { scope: skillScope.optional(), group: id.optional() };
const checkout = { checkout: folder, commit: z.string().regex(/^[\da-f]{40,64}$/) };

export const syncMethods = {
  'skills.push': method('local', () =>
    z.strictObject({ path: folder, ...destination, ...safety }),
  ).returns<SyncReport>(),

  'skills.sync': method('local', () =>
    z.strictObject({ path: folder, push: z.boolean(), pull: z.boolean(), ...destination, ...safety }),
  ).returns<SyncReport>(),

  /** Without `out`, into a folder of the skill's name under the caller's. */
  'skills.pull': method('local', () =>
    z.strictObject({ name: skillName, out: folder.optional(), scope: skillScope.optional(), dryRun, prefer }),
  ).returns<SyncReport>(),

  'skills.materialize': method('local', () => z.strictObject({ path: folder, ...safety })).returns<SyncReport>(),

  /** Without `path`, the clients' own folders and Claude Code's plugins: one report for each that holds skills. */
  'skills.migrate': method('local', () =>
    z.strictObject({ path: folder.optional(), ...destination, dryRun, prefer }),
  ).returns<{ reports: SyncReport[]; problems: Problem[] }>(),

  /** Pushes once, and from then on whenever the folder changes. */
  'skills.watch': method('local', () =>
    z.strictObject({ path: folder, ...destination, prune: safety.prune }),
  ).returns<SyncReport>(),

  'skills.unwatch': method('local', () => z.strictObject({ path: folder })).returns<{ path: string }>(),

  /** Takes skills from a checkout that the CLI has made, and remembers where they came from. */
  'skills.add': method('local', () =>
    z.strictObject({
      origin: z.strictObject({ url: z.string().min(1), ref: z.string().optional(), subfolder: folder.optional() }),
      only: z.array(skillName).optional(),
      ...checkout,
      ...destination,
      dryRun,
      prefer,
    }),
  ).returns<SyncReport>(),

  'skills.sources': method('local', nothing).returns<{ sources: GitSource[] }>(),

  /** As in `skills.add`, the side that `prefer` calls `local` is the checkout. */
  'skills.update': method('local', () =>
    z.strictObject({ source: z.string(), only: z.array(skillName).optional(), ...checkout, ...safety }),
  ).returns<SyncReport>(),

  'skills.new': method('local', () =>
    z.strictObject({ name: skillName, parent: folder, description: z.string().trim().min(1).max(1024).optional() }),
  ).returns<{ name: string; file: string }>(),

  'skills.validate': method('local', () => z.strictObject({ path: folder })).returns<{
    checked: number;
    problems: Problem[];
  }>(),
};
