import * as z from 'zod';
import { method } from '../method.ts';
import { nothing, workspaceName } from '../values.ts';

export interface Workspace {
  name: string;
  current: boolean;
  skills: number;
  linkedFolders: string[];
  /** The workspaces that see this one's skills, read-only. */
  sharedWith: string[];
}

export const workspaceMethods = {
  'workspace.list': method('local', nothing).returns<{ current: string; workspaces: Workspace[] }>(),

  /** Names the workspace of the caller's repository or folder. Without `name`, it is derived again. */
  'workspace.link': method('local', () => z.strictObject({ name: workspaceName.optional() })).returns<{
    folder: string;
    workspace: string;
    previous: string;
    /** How many skills stay behind in `previous`. */
    leftBehind: number;
  }>(),

  'workspace.share': method('admin', () =>
    z.strictObject({ from: workspaceName.optional(), with: workspaceName, revoke: z.boolean().optional() }),
  ).returns<{
    workspace: string;
    sharedWith: string[];
    /** Why a name may have been mistyped. Sharing with a workspace before its first use is allowed. */
    warnings?: string[];
  }>(),
};
