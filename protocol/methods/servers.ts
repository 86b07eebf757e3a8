import * as z from 'zod';
import type { Problem } from '../errors.ts';
import { method } from '../method.ts';
import type { ConfigClient } from '../server-entry.ts';
import { folder } from '../values.ts';
import { client, flag, name, pushing, registryMethods } from './server-registry.ts';

export interface ConfigStep {
  name: string;
  action: 'unchanged' | 'pushed' | 'pulled' | 'deleted' | 'removed' | 'held' | 'pending' | 'conflict' | 'failed';
  notes: string[];
}

export interface ConfigReport {
  file: string;
  /** The section of `.claude.json`, for Claude Code's local scope. */
  project?: string;
  client: ConfigClient;
  steps: ConfigStep[];
  /** The variables that the user has to set, since they stand for secrets in the file. */
  variables: string[];
  written: boolean;
  /** Whether the file now holds real secrets because it was asked to. */
  revealed: boolean;
  /** The config itself, when it was asked for without a file. */
  text?: string;
}

export interface ConfigReports {
  reports: ConfigReport[];
  /** Whole files that could not be used. */
  problems: Problem[];
}

const prefer = z.enum(['local', 'registry']);
const file = {
  path: folder.optional(),
  client: client.optional(),
  /** The client's file for all projects, instead of `path`. */
  userConfig: flag,
  /** This project's section of `.claude.json`. */
  claudeLocal: flag,
};
const run = { dryRun: flag, prune: flag, prefer: prefer.optional() };

/** The registry of MCP servers, and the commands that keep clients' config files in step with it. */
export const serverMethods = {
  ...registryMethods,

  'configs.push': method('local', () => z.strictObject({ ...file, ...run, ...pushing })).returns<ConfigReports>(),

  /** Without a file, returns the text of one. */
  'configs.pull': method('local', () =>
    z.strictObject({ ...file, ...run, names: z.array(name).optional(), revealSecrets: flag }),
  ).returns<ConfigReports>(),

  'configs.sync': method('local', () =>
    z.strictObject({ ...file, ...run, ...pushing, autoPush: flag, autoPull: flag, revealSecrets: flag }),
  ).returns<ConfigReports>(),

  'configs.materialize': method('local', () =>
    z.strictObject({ ...run, folder, client: client.optional(), writeClaude: flag, revealSecrets: flag }),
  ).returns<ConfigReports>(),

  'configs.migrate': method('local', () =>
    z.strictObject({
      ...pushing,
      path: folder.optional(),
      client: client.optional(),
      dryRun: flag,
      prefer: prefer.optional(),
    }),
  ).returns<ConfigReports>(),

  'configs.watch': method('local', () => z.strictObject({ ...file, ...pushing, prune: flag })).returns<ConfigReports>(),
  'configs.unwatch': method('local', () => z.strictObject(file)).returns<{ file: string }>(),

  /** Puts back what the file held before Skillgesture's last write to it, or `steps` writes ago. */
  'configs.undo': method('local', () => z.strictObject({ ...file, steps: z.int().min(1).default(1) })).returns<{
    file: string;
    savedAt: string;
  }>(),
};
