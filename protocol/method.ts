import type * as z from 'zod';

export const ROLES = ['read', 'write', 'admin'] as const;
export type Role = (typeof ROLES)[number];

/** The least role that may call a method. `local` methods touch this machine, and are offered on the socket only. */
export type Access = Role | 'local';

export interface Method<Schema extends z.ZodType = z.ZodType, Returns = unknown> {
  access: Access;
  /** Built on first use, since most runs of the daemon call few of the methods. */
  params(): Schema;
  /** Carries the result's type; it has no value. */
  result?: Returns;
}

export function method<Schema extends z.ZodType>(
  access: Access,
  buildParams: () => Schema,
): { returns<Returns extends object>(): Method<Schema, Returns> } {
  let schema: Schema | undefined;
  return { returns: () => ({ access, params: () => (schema ??= buildParams()) }) };
}

/** Sent by the daemon, as a notification, while a long control call runs. */
export interface Progress {
  label: string;
  done: number;
  total?: number;
}
