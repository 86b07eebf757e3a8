import { statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { type Problem, SkillgestureError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import type { SyncReport, syncMethods } from '../../protocol/methods/sync.ts';
import { type Caller, requireLocal } from '../caller.ts';
import { createSkillFolder } from '../folders/create.ts';
import { validateSkills } from '../folders/validate.ts';
import type { Handlers } from '../operations.ts';
import { canonicalFolder } from '../registry/checkout.ts';
import { canonicalPath } from './disk.ts';
import { type FolderSyncRequest, syncFolder } from './folder-sync.ts';
import { watchOutcome } from './folder-watch.ts';
import { createGitHandlers } from './git-handlers.ts';
import { materialize } from './materialize.ts';
import { findLocalFolders } from './migrate.ts';
import { pullSkill } from './pull.ts';
import type { SkillRegistry } from './registry.ts';
import type { SyncService } from './service.ts';
import type { WatchOutcome, WatchRunner } from './watch-runner.ts';

type Shelves = Pick<FolderSyncRequest, 'shelves' | 'follow'>;
export type FolderOptions = Omit<FolderSyncRequest, 'root' | keyof Shelves> & { scope?: SkillScope };

const MAX_REMEMBERED = 200;
const PUSH_ONLY = { push: true, pull: false };

/** With no scope or workspace named, a folder follows its link wherever that leads. */
async function destinationOf(registry: SkillRegistry, caller: Caller, named?: SkillScope): Promise<Shelves> {
  const scope = named ?? caller.scope;
  const shelves = await registry.shelves(scope ?? 'workspace');
  if (scope) return { shelves, follow: shelves };
  if (caller.workspace === undefined) return { shelves };
  return { shelves, follow: [...shelves, ...(await registry.shelves('user')), ...(await registry.shelves('global'))] };
}

/** A path from the caller's folder. A SKILL.md stands for the folder that holds it. */
function folderNamed(caller: Caller, path: string): string {
  const absolute = resolve(requireLocal(caller, 'A folder').folder, path);
  if (statSync(canonicalPath(absolute), { throwIfNoEntry: false })?.isFile() !== true) return absolute;
  if (/^skill\.md$/i.test(basename(absolute))) return dirname(absolute);
  throw new SkillgestureError('INVALID_FOLDER', `${absolute} is a file. Name a skill's folder, or a folder of skills.`);
}

function existingFolder(caller: Caller, path: string): string {
  const dir = folderNamed(caller, path);
  canonicalFolder('/', dir);
  return dir;
}

function isEmpty({ changes, unchanged, problems }: SyncReport): boolean {
  return changes.length + unchanged + problems.length === 0;
}

/** What was left out shows in `status` until the folder is next pushed. Mere breaches of the spec carry no code. */
async function sync(
  service: SyncService,
  caller: Caller,
  root: string,
  { scope, ...options }: FolderOptions,
): Promise<SyncReport> {
  const report = await service.at(caller, root, async (env) =>
    syncFolder(env, { root, ...options, ...(await destinationOf(env.registry, caller, scope)) }),
  );
  const { leftOut } = service.tables;
  const entries = new Map<string, Problem | undefined>(Array.from(leftOut.under(root), ([file]) => [file, undefined]));
  for (const problem of report.problems.filter(({ code }) => code).slice(0, MAX_REMEMBERED))
    entries.set(problem.file, problem);
  if (entries.size > 0 && !options.dryRun) await leftOut.save(entries);
  return report;
}

export async function pushWatched(
  service: SyncService,
  caller: Caller,
  root: string,
  options: FolderOptions,
): Promise<WatchOutcome> {
  return watchOutcome(await sync(service, caller, existingFolder(caller, root), options));
}

export function createHandlers(
  service: SyncService,
  watches: WatchRunner<FolderOptions>,
): Handlers<typeof syncMethods> {
  return {
    ...createGitHandlers(service),

    async 'skills.push'(caller, { path, ...options }) {
      const report = await sync(service, caller, existingFolder(caller, path), {
        ...options,
        ...PUSH_ONLY,
        revive: 'always',
        takeOver: true,
      });
      if (!isEmpty(report)) return report;
      throw new SkillgestureError('INVALID_FOLDER', `There is no SKILL.md in or under ${report.path}.`);
    },

    'skills.sync'(caller, { path, ...options }) {
      const root = options.pull ? folderNamed(caller, path) : existingFolder(caller, path);
      return sync(service, caller, root, { ...options, mirror: true });
    },

    async 'skills.pull'(caller, { name, out, scope, ...options }) {
      const dir = folderNamed(caller, out ?? '.');
      return service.at(caller, dir, async (env) => {
        const record = await env.registry.find(name, scope ?? caller.scope);
        return pullSkill(env, record, { dir: out === undefined ? join(dir, record.name) : dir, ...options });
      });
    },

    'skills.materialize'(caller, { path, ...options }) {
      const root = folderNamed(caller, path);
      return service.at(caller, root, (env) => materialize(env, { root, ...options }));
    },

    async 'skills.migrate'(caller, { path, scope, group, ...options }) {
      const problems: Problem[] = [];
      const named = path === undefined ? undefined : existingFolder(caller, path);
      const reports: SyncReport[] = [];
      for (const { dir, ...found } of findLocalFolders(requireLocal(caller, 'Migrating'), named, problems)) {
        // Codex keeps the skills that it ships with in `.system`.
        const skip = async (skillDir: string): Promise<boolean> =>
          skillDir.startsWith(`${dir}/.system/`) || service.library.ambient.isOwnCopy(skillDir);
        const destination = { scope: scope ?? caller.scope ?? found.scope, group: group ?? found.group };
        reports.push(await sync(service, caller, dir, { ...found, ...destination, ...options, ...PUSH_ONLY, skip }));
      }
      return { reports: reports.filter((report) => !isEmpty(report)), problems };
    },

    async 'skills.watch'(caller, { path, ...destination }) {
      const root = canonicalPath(existingFolder(caller, path));
      const options = { ...destination, ...PUSH_ONLY };
      const report = await sync(service, caller, root, options);
      await watches.add(caller, root, options, watchOutcome(report));
      return report;
    },

    async 'skills.unwatch'(caller, { path }) {
      const dir = folderNamed(caller, path);
      return { path: await watches.remove(dir, canonicalPath(dir)) };
    },

    'skills.new': (caller, { parent, name, description }) =>
      createSkillFolder(folderNamed(caller, parent), name, description),

    'skills.validate': (caller, { path }) => validateSkills(existingFolder(caller, path)),
  };
}
