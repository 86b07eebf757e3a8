import type { Build } from './build.ts';
import type { WireError } from './errors.ts';

export const PROFILES = ['cc', 'full', 'lean'] as const;
export type Profile = (typeof PROFILES)[number];

export const SKILL_SCOPES = ['user', 'workspace', 'global'] as const;
export type SkillScope = (typeof SKILL_SCOPES)[number];

/** The variables that say where clients keep their files. Nothing else of an agent's environment reaches the daemon. */
export const LOCATION_VARIABLES = [
  'HOME',
  'XDG_CONFIG_HOME',
  'CLAUDE_CONFIG_DIR',
  'CODEX_HOME',
  'COPILOT_HOME',
] as const;
export type Locations = Partial<Record<(typeof LOCATION_VARIABLES)[number], string>> & { HOME: string };

/** A build, and how to start its daemon. */
export interface Install extends Build {
  node: string;
  script: string;
}

/** What a client chooses for its whole connection. */
export interface ConnectionOptions {
  /** What follows the hello: MCP, or the control RPC. */
  channel: 'mcp' | 'control';
  workspace?: string;
  /** Where skill writes that name no scope go. */
  scope?: string;
  profile?: string;
  /** The agent that launched the shim. It loads its own skill folders, so those are not offered again. */
  client?: string;
  /** Runs the commands against this team server instead of the local store. */
  remote?: string;
}

/** The first line from a client. Releases may add fields, and a daemon ignores those that it does not know. */
export interface Hello extends ConnectionOptions {
  install: Install;
  /** Asks an older daemon to make way. A client asks only once, so two installs cannot take turns for ever. */
  replaceOlder: boolean;
  folder: string;
  locations: Locations;
}

/** The first line from the daemon. After `stopping` or `refused` it closes the connection. */
export type Welcome =
  { status: 'ready'; pid: number; build: Build } | { status: 'stopping' } | { status: 'refused'; error: WireError };
