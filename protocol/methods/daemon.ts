import type { Problem } from '../errors.ts';
import { method } from '../method.ts';
import { nothing } from '../values.ts';

export interface ConnectedAgent {
  folder: string;
  client?: string;
  profile: string;
  connectedAt: string;
}

interface WatchStatus {
  /** `ambient` folders are read in place; `skills` and `mcp` ones are pushed when they change. */
  kind: 'ambient' | 'skills' | 'mcp';
  path: string;
  lastResult?: string;
  lastRunAt?: string;
}

/** What one feature adds to the status. */
export interface StatusPart {
  counts: Record<string, number>;
  /** One line each, such as `http: 127.0.0.1:7411`. */
  settings: Record<string, string>;
  watches: WatchStatus[];
  problems: Problem[];
}

export interface Status extends StatusPart {
  running: true;
  pid: number;
  version: string;
  home: string;
  uptimeSeconds: number;
  memoryBytes: number;
  agents: ConnectedAgent[];
}

export const daemonMethods = {
  'daemon.status': method('local', nothing).returns<Status>(),
  /** Rereads configuration and ambient folders. Drops no connection. */
  'daemon.reload': method('local', nothing).returns<{ reloaded: true }>(),
  /** Answers, then shuts down as on SIGTERM. */
  'daemon.stop': method('local', nothing).returns<{ pid: number }>(),
};
