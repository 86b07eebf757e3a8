import type { ClientName } from '../protocol/clients.ts';
import { SkillgestureError } from '../protocol/errors.ts';
import type { Locations, SkillScope } from '../protocol/hello.ts';
import { type Progress, ROLES, type Role } from '../protocol/method.ts';
import type { Change } from './store/records.ts';

/** The user of everyone who reaches the socket. No token carries it. */
export const OWNER = 'owner';

/** Who is calling, and from where. It comes from the connection or the token, never from a request. */
export interface Caller {
  user: string;
  role: Role;
  /** `agent` calls come from a model, whatever carries them. Their results are kept short, and they are trusted less. */
  kind: 'agent' | 'person';
  /** For the history: `cli`, `rest`, or the agent's name. */
  via: string;
  /** Overrides the workspace of the folder. Always set when `local` is not. */
  workspace?: string;
  /** Where skill writes that name no scope go. */
  scope?: SkillScope;
  /** Only for callers on this machine. Without it, nothing of the disk is visible. */
  local?: { folder: string; locations: Locations; client?: ClientName };
  /** The team server that a CLI command is meant for. */
  remote?: string;
  /** Aborted when the connection ends. */
  signal: AbortSignal;
  progress?: (progress: Progress) => void;
}

export function changeBy(caller: Caller, action: string): Change {
  return { action, by: caller.user, via: caller.via };
}

export function requireRole(caller: Caller, role: Role, toDo: string): void {
  if (ROLES.indexOf(caller.role) >= ROLES.indexOf(role)) return;
  throw new SkillgestureError('FORBIDDEN', `It takes the ${role} role to ${toDo}, and this token has ${caller.role}.`);
}

export function requireLocal(caller: Caller, what: string): NonNullable<Caller['local']> {
  if (caller.local) return caller.local;
  throw new SkillgestureError('FORBIDDEN', `${what} is only available on the daemon's own machine.`);
}
