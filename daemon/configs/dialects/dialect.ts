import { join } from 'node:path';
import type { Json, JsonObject, ServerEntry, Transport } from '../../../protocol/server-entry.ts';
import { defined } from '../json-values.ts';
import type { VariableSyntax } from '../variables.ts';

/** The user's side of the machine, as the CLI sees it. */
export interface UserEnvironment {
  homeDir: string;
  env: Record<string, string | undefined>;
  platform?: NodeJS.Platform;
}

export interface Dialect {
  title: string;
  syntax: 'json' | 'toml';
  /** The top-level key that holds the servers. */
  key: string;
  /** The first that exists is used, else the first. */
  userFiles(user: UserEnvironment): [string, ...string[]];
  /** Relative to the project. */
  projectFiles: string[];
  transports: Transport[];
  variables: VariableSyntax;
  /** The keys beyond the common ones that the client acts on. */
  ownKeys: string[];
  /** Whether it is known to ignore other keys, rather than reject the file. */
  ignoresUnknownKeys?: true;
  /** Whether it honours `enabled: false`. */
  canDisable?: true;
  /** The server names that it accepts, if not all. */
  names?: RegExp;
  /** Whether this only switches a server of another file on or off. */
  isSwitch?(native: Json): boolean;
  /** Renames the client's keys to the common ones: `type`, `command`, `args`, `env`, `url`, `headers`. */
  toCommon?(native: JsonObject): JsonObject;
  /** Moves references that the client expresses by keys of its own out of the entry's strings. */
  liftReferences?(entry: ServerEntry): ServerEntry;
  /** The other way: the entry, read from the client's file, with those keys turned into references. */
  lowerReferences?(entry: ServerEntry): ServerEntry;
  /** The keys for an entry whose strings are already in the client's syntax, less `extra` and `disabled`. */
  write(entry: ServerEntry): JsonObject;
  /** Respells a written entry for the builds that read this file. */
  forFile?(native: JsonObject, path: string): JsonObject;
}

export function commonKeys({ command, args, env, cwd, url, headers }: ServerEntry): JsonObject {
  return defined<JsonObject[string]>({ command, args, env, cwd, url, headers });
}

export function typedKeys(entry: ServerEntry): JsonObject {
  return { type: entry.transport, ...commonKeys(entry) };
}

export function xdgConfigFolder({ homeDir, env }: UserEnvironment): string {
  return env.XDG_CONFIG_HOME || join(homeDir, '.config');
}

export function desktopAppFolder(user: UserEnvironment): string {
  const isMac = (user.platform ?? process.platform) === 'darwin';
  return isMac ? join(user.homeDir, 'Library/Application Support') : xdgConfigFolder(user);
}
