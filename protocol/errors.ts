/** Stable across releases and the same on every surface: tools, the control RPC and REST. */
export const ERROR_CODES = {
  INVALID_INPUT: 'An argument or a file is malformed',
  INVALID_FOLDER: 'A folder is missing or is not a directory',
  INVALID_CONFIG: "A client's config file does not parse",
  LIMIT_EXCEEDED: 'The input is past a stated limit',
  AMBIGUOUS_NAME: 'A bare name fits skills of several groups equally well',
  NOT_FOUND: 'No such method, route, token, remote or watch',
  SESSION_NOT_FOUND: 'No session has that id',
  GROUP_NOT_FOUND: 'No such group',
  SKILL_NOT_FOUND: 'No such skill is visible to the caller',
  SUBSKILL_NOT_FOUND: 'The skill has no such subskill',
  RESOURCE_NOT_FOUND: 'The skill has no such file',
  SERVER_NOT_FOUND: 'No such MCP server is visible to the caller',
  VERSION_NOT_FOUND: 'The history holds no such version',
  SKILL_NOT_ACTIVE: 'The skill is switched off or does not apply here',
  VERSION_CONFLICT: 'Someone else changed it since it was read',
  SECRET_UNAVAILABLE: 'The key file is missing or does not fit',
  UNAUTHENTICATED: 'The token is missing, wrong, expired or revoked',
  FORBIDDEN: "The caller's role does not allow it",
  RATE_LIMITED: 'Too many requests',
  REMOTE_UNREACHABLE: 'A remote server or endpoint did not answer',
  DAEMON_UNAVAILABLE: 'The daemon could not be started or reached; nothing was done',
  OUTCOME_UNKNOWN: 'The connection was lost with the request in flight',
  DISK_FULL: 'The disk has no room; nothing was stored',
  STORE_CORRUPT: 'A store is damaged',
  STORE_TOO_NEW: 'The store was written by a newer release',
  INTERNAL_ERROR: 'Anything else; the log has the cause',
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

export interface WireError {
  code: ErrorCode;
  /** Says what went wrong and what to do next. Never holds a secret. */
  message: string;
  details?: Record<string, unknown>;
}

export class SkillgestureError extends Error implements WireError {
  constructor(
    readonly code: ErrorCode,
    message: string,
    readonly details?: Record<string, unknown>,
  ) {
    super(message);
  }
}

/** Something wrong with one file or entry, which does not stop the work on the others. */
export interface Problem {
  /** `error`: the thing was left out. `warning`: it was used all the same. */
  severity: 'error' | 'warning';
  file: string;
  line?: number;
  message: string;
  code?: ErrorCode;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `code` of a failed system call, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

export function toWireError(error: unknown): WireError {
  if (error instanceof SkillgestureError) return { code: error.code, message: error.message, details: error.details };
  return { code: errnoOf(error) === 'ENOSPC' ? 'DISK_FULL' : 'INTERNAL_ERROR', message: messageOf(error) };
}
