import { CLIENTS, type ClientName } from './clients.ts';

/** The clients whose MCP config files can be read and written. */
export type ConfigClient = ClientName;
export const CONFIG_CLIENTS = CLIENTS;

/** From the best tier to the worst. */
export const SERVER_SCOPES = ['local', 'project', 'user', 'global'] as const;
export type ServerScope = (typeof SERVER_SCOPES)[number];

export type Json = string | number | boolean | null | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

export type Transport = 'stdio' | 'http' | 'sse';

/**
 * One MCP server in no client's dialect. Variables are written `${NAME}` or `${NAME:-default}`, and `${$}` is a dollar
 * sign that starts none. Empty lists and maps are left out.
 */
export interface ServerEntry {
  transport: Transport;
  command?: string;
  args?: string[];
  env?: Record<string, string>;
  cwd?: string;
  url?: string;
  headers?: Record<string, string>;
  disabled?: true;
  /** The keys that we have no word for, as their client wrote them. */
  extra?: JsonObject;
  /** The dialect it was read from, which is known to accept its extra keys. No part of its meaning. */
  origin?: ConfigClient;
}
