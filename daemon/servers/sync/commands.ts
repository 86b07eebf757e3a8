import { existsSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { SkillgestureError } from '../../../protocol/errors.ts';
import type { ConfigReports } from '../../../protocol/methods/servers.ts';
import type { Args, Result } from '../../../protocol/methods.ts';
import { CONFIG_CLIENTS, type ConfigClient, type ServerScope } from '../../../protocol/server-entry.ts';
import { type Caller, requireLocal } from '../../caller.ts';
import { ConfigFile, type ConfigLocation } from '../../configs/config-file.ts';
import { DIALECTS } from '../../configs/dialects/index.ts';
import { userConfig } from '../../configs/user-config.ts';
import { toProblem } from '../../folders/problems.ts';
import { findCheckout } from '../../registry/checkout.ts';
import type { Place } from '../../registry/precedence.ts';
import { projectFilesOf, refuseLinkOut } from '../ambient.ts';
import type { ConfigPolicy } from './plan.ts';
import type { ServerRegistry } from './registry-side.ts';
import { planFile, reportOf, type SyncJob, type SyncParts, syncConfig } from './run.ts';
import { undoConfig } from './undo.ts';

type FileChoice = Args<'configs.unwatch'>;
type RunOptions = Partial<Args<'configs.sync'> & Pick<Args<'configs.pull'>, 'names'>>;

/** A file, or one project's section of `.claude.json`, and the tiers that belong there. */
interface Section {
  location: ConfigLocation;
  project?: string;
  defaultScope: ServerScope;
  tiers?: ServerScope[];
  /** For a file that the user did not name: the folder that it must not link out of. */
  within?: string;
  /** The user's own settings, even if their home directory is a clone. */
  isPersonal?: true;
}

const FOR_ALL_PROJECTS = {
  defaultScope: 'user',
  tiers: ['user', 'global'],
  isPersonal: true,
} satisfies Partial<Section>;

/** The `mcp` commands that work on files: each picks sections and a policy. */
export class ConfigCommands {
  private readonly folder: string;
  private readonly checkout: string;

  constructor(
    private readonly parts: SyncParts,
    private readonly caller: Caller,
    private readonly place: Place,
    private readonly remote: string | undefined,
    private readonly registry: ServerRegistry,
  ) {
    this.folder = requireLocal(caller, 'Working on config files').folder;
    this.checkout = place.checkout ?? this.folder;
  }

  async push(args: Args<'configs.push'>, command: 'push' | 'watch' = 'push'): Promise<ConfigReports> {
    const section = this.sectionFor(args);
    requireFile(section.location.path);
    return this.one(section, command, args);
  }

  async pull(args: Args<'configs.pull'>): Promise<ConfigReports> {
    if (args.path !== undefined || args.userConfig || args.claudeLocal)
      return this.one(this.sectionFor(args), 'pull', args);
    const config = await ConfigFile.blank(args.client ?? 'claude-code');
    const job = this.jobFor({ location: { path: '' }, defaultScope: 'project' }, 'pull', args);
    const outcomes = await planFile(this.parts, job, config);
    const text =
      (await config.render()) ??
      (DIALECTS[config.client].syntax === 'json' ? `{ "${DIALECTS[config.client].key}": {} }\n` : '');
    return { reports: [{ ...reportOf(config, outcomes), text }], problems: [] };
  }

  sync(args: Args<'configs.sync'>): Promise<ConfigReports> {
    return this.one(this.sectionFor(args), 'sync', args);
  }

  materialize(args: Args<'configs.materialize'>): Promise<ConfigReports> {
    const folder = resolve(this.folder, args.folder);
    const client = args.client ?? 'claude-code';
    const within = existsSync(folder) ? findCheckout(folder).root : folder;
    const runs: [Section, RunOptions][] = [
      [{ location: { path: projectFile(folder, client), client }, defaultScope: 'project', within }, args],
    ];
    if (args.writeClaude) {
      for (const section of [this.claudeLocal(), this.userSection('claude-code')])
        runs.push([section, { ...args, revealSecrets: true }]);
    }
    return this.several('pull', runs);
  }

  async migrate(args: Args<'configs.migrate'>): Promise<ConfigReports> {
    const sections =
      args.path === undefined
        ? this.installedSections(args.client ?? 'claude-code')
        : this.sectionsOf(args.path, args.client);
    const present = sections.filter(({ location }) => existsSync(location.path));
    // Where two files of one scope share a name, the one that the client prefers is read first and stays.
    return this.several(
      'import',
      present.map((section) => [section, args]),
    );
  }

  async undo(args: Args<'configs.undo'>): Promise<Result<'configs.undo'>> {
    const { location, within } = this.sectionFor(args);
    if (within) refuseLinkOut(location.path, within);
    const savedAt = await this.parts.turns.take(location.path, () => undoConfig(this.parts, location, args.steps));
    return { file: location.path, savedAt: savedAt.toISOString() };
  }

  sectionFor({ path, client, userConfig: isUserConfig, claudeLocal }: FileChoice): Section {
    if (isUserConfig && (path !== undefined || claudeLocal)) {
      throw new SkillgestureError(
        'INVALID_INPUT',
        '--user-config picks the file by itself. Leave out the other choice.',
      );
    }
    if (isUserConfig) return this.userSection(client ?? 'claude-code');
    const named = path === undefined ? undefined : resolve(this.folder, path);
    if (claudeLocal) return this.claudeLocal(named);
    if (named) return { location: { path: named, client }, defaultScope: 'project' };
    const nearest =
      client && client !== 'claude-code' ? undefined : projectFilesOf(this.place).find((file) => existsSync(file));
    const location = { path: nearest ?? projectFile(this.checkout, client ?? 'claude-code'), client };
    return { location, defaultScope: 'project', within: this.checkout };
  }

  private userSection(client: ConfigClient): Section {
    const { locations } = requireLocal(this.caller, 'Working on config files');
    return { location: userConfig(client, { homeDir: locations.HOME, env: locations }), ...FOR_ALL_PROJECTS };
  }

  private claudeLocal(path = this.userSection('claude-code').location.path): Section {
    const location = { path, client: 'claude-code' } as const;
    return { location, project: this.checkout, defaultScope: 'local', tiers: ['local', 'project'], isPersonal: true };
  }

  private installedSections(client: ConfigClient): Section[] {
    const isClaude = client === 'claude-code';
    const files = isClaude
      ? projectFilesOf(this.place)
      : DIALECTS[client].projectFiles.map((file) => join(this.checkout, file));
    const user = this.userSection(client);
    const inProject = files
      .filter((path) => path !== user.location.path)
      .map((path): Section => ({ location: { path, client }, defaultScope: 'local', within: this.checkout }));
    return [...(isClaude ? [this.claudeLocal()] : []), ...inProject, user];
  }

  private sectionsOf(named: string, client: ConfigClient | undefined): Section[] {
    const path = resolve(this.folder, named);
    requireFile(path);
    const location = { path, client };
    if (basename(path) === '.claude.json') return [this.claudeLocal(path), { location, ...FOR_ALL_PROJECTS }];
    return [{ location, defaultScope: this.isUserFile(path) ? 'user' : 'local' }];
  }

  private isUserFile(path: string): boolean {
    return CONFIG_CLIENTS.some((client) => this.userSection(client).location.path === path);
  }

  /** In a clone, other people's entries arrive with every `git pull`. Only a push of that very file vouches for them. */
  private vouchesFor(section: Section, command: ConfigPolicy['command']): ConfigPolicy['vouches'] {
    const { location, within, isPersonal } = section;
    if (command === 'push' || (command === 'import' && !within)) return 'all';
    if (command !== 'sync' && command !== 'import') return 'none';
    if (isPersonal || this.isUserFile(location.path)) return 'all';
    return findCheckout(dirname(location.path)).origin === undefined ? 'own' : 'none';
  }

  private async one(section: Section, command: ConfigPolicy['command'], options: RunOptions): Promise<ConfigReports> {
    if (section.within) refuseLinkOut(section.location.path, section.within);
    // A watch and a command may meet on one file, and each must plan from the links that the other left.
    const report = await this.parts.turns.take(section.location.path, () =>
      syncConfig(this.parts, this.jobFor(section, command, options)),
    );
    return { reports: [report], problems: [] };
  }

  /** One file that cannot be used does not stop the others. */
  private async several(command: ConfigPolicy['command'], runs: [Section, RunOptions][]): Promise<ConfigReports> {
    const result: ConfigReports = { reports: [], problems: [] };
    for (const [section, options] of runs) {
      try {
        result.reports.push(...(await this.one(section, command, options)).reports);
      } catch (error) {
        if (!(error instanceof SkillgestureError)) throw error;
        const isKnown = result.problems.some(({ message }) => message === error.message);
        if (!isKnown) result.problems.push(toProblem(error, section.location.path));
      }
    }
    return result;
  }

  private jobFor(section: Section, command: ConfigPolicy['command'], options: RunOptions): SyncJob {
    const { location, project, defaultScope } = section;
    const tiers = options.names || location.client === 'claude-desktop' ? undefined : section.tiers;
    const { autoPush, autoPull, prune, prefer, scope, plain, names, revealSecrets, dryRun } = options;
    const push = command === 'sync' ? Boolean(autoPush || !autoPull) : command !== 'pull';
    const pull = command === 'sync' ? Boolean(autoPull || !autoPush) : command === 'pull';
    const policy = {
      command,
      push,
      pull,
      prune,
      prefer,
      scope,
      defaultScope,
      tiers,
      vouches: this.vouchesFor(section, command),
      plain,
    };
    // The last of a repository's names is the one from its path, which adding a remote does not change.
    const context = { remote: this.remote, workspace: this.place.workspaces.at(-1), project };
    return { ...context, location, registry: this.registry, policy, names, revealSecrets, dryRun };
  }
}

function projectFile(folder: string, client: ConfigClient): string {
  const { projectFiles, title } = DIALECTS[client];
  const files = projectFiles.map((file) => join(folder, file));
  const path = files.find((file) => existsSync(file)) ?? files[0];
  if (path) return path;
  throw new SkillgestureError(
    'INVALID_INPUT',
    `${title} has no config for one project. Use --user-config, or name a file.`,
  );
}

function requireFile(path: string): void {
  if (!existsSync(path)) throw new SkillgestureError('NOT_FOUND', `There is no file ${path}.`);
}
