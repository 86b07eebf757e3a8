import { type Command, Option } from 'commander';
import type { ServerScope } from '../../protocol/server-entry.ts';
import { addCommand, whereOptions } from '../command.ts';
import { historyTable, versionArgument } from '../commands/skill-history.ts';
import { problemLine } from '../terminal.ts';
import { type AddOptions, entryOf } from './new-entry.ts';
import { plainOption, repeatedOption, selector, serverScopeOption } from './options.ts';
import { serverLines, serverTable } from './present.ts';

interface RecordOptions {
  scope?: ServerScope;
}

const recordOptions = (): Option[] => [
  serverScopeOption('the record of this scope, instead of the one that wins'),
  ...whereOptions(),
];

export function addEntryCommands(mcp: Command): void {
  addCommand<{ showShadowed?: boolean }>(mcp, {
    usage: 'list',
    summary: 'List the MCP servers that apply here',
    example: 'mcp list --show-shadowed',
    options: [new Option('--show-shadowed', 'also list the records that lose to another'), ...whereOptions()],
    async run({ call, options }) {
      const query = { include_shadowed: options.showShadowed, limit: 500 };
      let page = await call('servers.list', query);
      const { servers, problems = [] } = page;
      while (page.next_offset !== undefined) {
        page = await call('servers.list', { ...query, offset: page.next_offset });
        servers.push(...page.servers);
      }
      const hasPending = servers.some((server) => !server.approved && !server.shadowed_by);
      return {
        data: { servers, problems },
        text: () => [
          ...serverTable(servers),
          servers.length === 0 &&
            'No MCP servers apply here. Try `skillgesture mcp add` or `skillgesture mcp migrate-from-local`.',
          hasPending && 'A pending server is not used until `skillgesture mcp approve NAME`.',
          servers.find((server) => server.error)?.error,
          ...problems.map(problemLine),
        ],
      };
    },
  });

  addCommand<RecordOptions & { revealSecrets?: boolean }>(mcp, {
    usage: 'show <name>',
    summary: 'Show one server, with its secrets masked',
    example: 'mcp show github',
    options: [new Option('--reveal-secrets', 'show the real values'), ...recordOptions()],
    async run({ call, args: [name = ''], options }) {
      const { server } = await call('servers.get', {
        ...selector(name, options.scope),
        reveal_secrets: options.revealSecrets,
      });
      return { data: { server }, text: () => serverLines(server) };
    },
  });

  addCommand<AddOptions>(mcp, {
    usage: 'add <name> [command-or-url...]',
    summary: 'Store a server, or replace the one of that name',
    example: 'mcp add github --env API_KEY=abc123 -- npx -y github-server',
    options: [
      new Option('--url <url>', 'of a remote server'),
      new Option('-t, --transport <kind>', 'default: stdio for a command, http for a URL').choices([
        'stdio',
        'http',
        'sse',
        'streamable-http',
      ]),
      repeatedOption('-e, --env <KEY=VALUE>', 'a variable for the command (repeatable)'),
      repeatedOption('-H, --header <header>', 'such as "Authorization: Bearer abc123" (repeatable)'),
      new Option('--cwd <dir>', 'where the command runs'),
      new Option('--description <text>', 'what it is for'),
      plainOption(),
      serverScopeOption('default: project'),
      ...whereOptions(),
    ],
    async run({ call, args: [name, ...target], options }) {
      const result = await call('servers.save', { name, ...entryOf(target, options) });
      const verb = { created: 'Added', updated: 'Replaced', unchanged: 'Already has' }[result.outcome];
      return {
        data: result,
        text: () => [`${verb} ${name} in the ${result.server.tier} scope.`, ...(result.notes ?? [])],
      };
    },
  });

  addCommand<RecordOptions>(mcp, {
    usage: 'remove <name>',
    summary: 'Remove a stored server. Its history stays',
    example: 'mcp remove github --scope user',
    options: recordOptions(),
    async run({ call, args: [name = ''], options }) {
      const result = await call('servers.delete', selector(name, options.scope));
      const uncovered = result.uncovered && `Another record of that name now applies: ${result.uncovered}.`;
      return {
        data: result,
        text: () => [`Removed ${result.name}. \`skillgesture mcp restore ${name}\` brings it back.`, uncovered],
      };
    },
  });

  for (const [verb, state] of [
    ['enable', 'on'],
    ['disable', 'off'],
  ]) {
    addCommand<{ everywhere?: boolean }>(mcp, {
      usage: `${verb} <name>`,
      summary: `Switch a server ${state} in this workspace`,
      example: `mcp ${verb} github`,
      options: [new Option('--everywhere', 'in every workspace'), ...whereOptions()],
      async run({ call, args: [name = ''], options: { everywhere } }) {
        const result = await call('servers.switch', { name, enabled: verb === 'enable', everywhere });
        return {
          data: result,
          text: () => [`Switched ${name} ${state} ${everywhere ? 'everywhere' : 'in this workspace'}.`],
        };
      },
    });
  }

  addCommand<RecordOptions>(mcp, {
    usage: 'history <name>',
    summary: 'List every version of a server, with who changed what and when',
    example: 'mcp history github',
    options: recordOptions(),
    async run({ call, args: [name = ''], options }) {
      let page = await call('servers.history', selector(name, options.scope));
      const { id, history } = page;
      while (page.nextCursor) {
        page = await call('servers.history', { server_id: id, cursor: page.nextCursor });
        history.push(...page.history);
      }
      const lines =
        history.length > 0 ? historyTable(history) : [`${name} is read from a file, and has no history here.`];
      return { data: { id, name: page.name, history }, text: () => lines };
    },
  });

  addCommand<RecordOptions>(mcp, {
    usage: 'restore <name> [version]',
    summary: "Undo a server's last change or delete, or go back to a version",
    example: 'mcp restore github 2',
    options: recordOptions(),
    async run({ call, args: [name = '', version], options }) {
      const result = await call('servers.restore', {
        ...selector(name, options.scope),
        version: versionArgument(version),
      });
      return { data: result, text: () => [`Restored version ${result.restored_from}.`, ...serverLines(result.server)] };
    },
  });
}
