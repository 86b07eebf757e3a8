import { type Command, Option } from 'commander';
import type { Params } from '../../protocol/methods.ts';
import { addCommand, numberOption, whereOptions } from '../command.ts';
import { dryRunOption, preferOption, pruneOption } from '../sync-options.ts';
import { clientOption, plainOption, serverScopeOption } from './options.ts';
import { configReport } from './report.ts';

const prune = (): Option => pruneOption('let deletions flow');
const reveal = (): Option => new Option('--reveal-secrets', 'write real values instead of variables, with mode 0600');
const runOptions = (): Option[] => [dryRunOption(), prune(), preferOption(), ...whereOptions()];
const pushOptions = (): Option[] => [serverScopeOption('where new entries go (default: project)'), plainOption()];
const fileOptions = (): Option[] => [
  clientOption("the file's dialect, if it cannot be told"),
  new Option('--user-config', "use the client's file for all projects"),
  new Option('--claude-local', "use this project's section of ~/.claude.json"),
];

/** The options that belong to the operation. The others were spent on the connection and the output. */
function paramsOf<Options extends object>(options: Options): Options {
  const spent = ['home', 'json', 'workspace', 'remote', 'output'];
  return Object.fromEntries(Object.entries(options).filter(([key]) => !spent.includes(key))) as Options;
}

export function addFileCommands(mcp: Command): void {
  addCommand<Params<'configs.push'>>(mcp, {
    usage: 'push [file]',
    summary: "Store a config file's servers in the registry",
    example: 'mcp push ./.mcp.json',
    options: [...fileOptions(), ...pushOptions(), ...runOptions()],
    run: async ({ call, args: [path], options }) =>
      configReport(await call('configs.push', { ...paramsOf(options), path }), options.dryRun),
  });

  addCommand<Params<'configs.pull'> & { output?: string }>(mcp, {
    usage: 'pull [names...]',
    summary: 'Write the approved servers into a config file, or print them',
    example: 'mcp pull --output ./.mcp.json',
    options: [
      new Option('-o, --output <file>', 'the file to edit or make'),
      reveal(),
      ...fileOptions(),
      ...runOptions(),
    ],
    async run({ call, args, options }) {
      const path = options.output === '-' ? undefined : options.output;
      const result = await call('configs.pull', {
        ...paramsOf(options),
        path,
        names: args.length > 0 ? args : undefined,
      });
      return configReport(result, options.dryRun);
    },
  });

  addCommand<Params<'configs.sync'>>(mcp, {
    usage: 'sync [file]',
    summary: 'Let changes flow both ways between a config file and the registry',
    example: 'mcp sync ./.mcp.json --dry-run',
    options: [
      new Option('--auto-push', 'only from the file to the registry'),
      new Option('--auto-pull', 'only from the registry to the file'),
      reveal(),
      ...fileOptions(),
      ...pushOptions(),
      ...runOptions(),
    ],
    run: async ({ call, args: [path], options }) =>
      configReport(await call('configs.sync', { ...paramsOf(options), path }), options.dryRun),
  });

  addCommand<Omit<Params<'configs.materialize'>, 'folder'>>(mcp, {
    usage: 'materialize [dir]',
    summary: "Write the approved servers into a folder's .mcp.json",
    example: 'mcp materialize ./output --write-claude',
    options: [
      new Option('--write-claude', 'also write ~/.claude.json, with real values'),
      reveal(),
      clientOption("write this client's project file instead"),
      ...runOptions(),
    ],
    run: async ({ call, args: [folder = '.'], options }) =>
      configReport(await call('configs.materialize', { ...paramsOf(options), folder }), options.dryRun),
  });

  addCommand<Params<'configs.watch'>>(mcp, {
    usage: 'watch [file]',
    summary: 'Have the daemon push a config file whenever it changes',
    example: 'mcp watch ./.mcp.json',
    options: [...fileOptions(), ...pushOptions(), prune(), ...whereOptions()],
    async run({ call, args: [path], options }) {
      const closing =
        'Watching until `skillgesture mcp unwatch`. What a watch picks up is pending until you approve it.';
      return configReport(await call('configs.watch', { ...paramsOf(options), path }), false, closing);
    },
  });

  addCommand<Params<'configs.unwatch'>>(mcp, {
    usage: 'unwatch [file]',
    summary: 'Stop watching a config file',
    example: 'mcp unwatch ./.mcp.json',
    options: [...fileOptions(), ...whereOptions()],
    async run({ call, args: [path], options }) {
      const result = await call('configs.unwatch', { ...paramsOf(options), path });
      return { data: result, text: () => [`No longer watching ${result.file}.`] };
    },
  });

  addCommand<Params<'configs.migrate'>>(mcp, {
    usage: 'migrate-from-local [file]',
    summary: 'Store the servers that a client already has, for this project and for all',
    example: 'mcp migrate-from-local --scope project',
    options: [
      clientOption('whose configs (default: claude-code)'),
      serverScopeOption("default: local for the project's entries, user for the others"),
      ...[plainOption(), dryRunOption(), preferOption(), ...whereOptions()],
    ],
    run: async ({ call, args: [path], options }) =>
      configReport(await call('configs.migrate', { ...paramsOf(options), path }), options.dryRun),
  });

  addCommand<Params<'configs.undo'>>(mcp, {
    usage: 'undo [file]',
    summary: 'Put back what a config file held before Skillgesture last wrote it',
    example: 'mcp undo ./.mcp.json',
    options: [numberOption('--steps <count>', 'go back this many writes'), ...fileOptions()],
    async run({ call, args: [path], options }) {
      const result = await call('configs.undo', { ...paramsOf(options), path });
      return { data: result, text: () => [`${result.file} is as it was at ${result.savedAt}.`] };
    },
  });
}
