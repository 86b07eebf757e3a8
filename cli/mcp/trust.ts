import { type Command, Option } from 'commander';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { Result } from '../../protocol/methods.ts';
import type { ServerScope } from '../../protocol/server-entry.ts';
import type { Call } from '../client.ts';
import { addCommand, EXIT, numberOption, whereOptions } from '../command.ts';
import { paint, plural, printable } from '../terminal.ts';
import type { CheckResult } from './check.ts';
import { selector, serverScopeOption } from './options.ts';
import { entryLines, serverLines } from './present.ts';

const CHECKS_AT_ONCE = 6;
const CHECK_SECONDS = 30;

function reviewLines({
  server,
  last_approved: before,
  changed_secrets = [],
}: Result<'servers.get'>): (string | false | undefined)[] {
  const lines = entryLines(server);
  const gone = before ? entryLines(before).filter((line) => !lines.includes(line)) : [];
  return [
    ...serverLines(server),
    gone.length > 0 && 'In place of:',
    ...gone,
    changed_secrets.length > 0 && `With a new value of: ${changed_secrets.join(', ')}`,
    lines.some((line) => line.includes('***')) && '*** hides a value that may be a secret. --reveal-secrets shows it.',
  ];
}

async function confirm(lines: (string | false | undefined)[]): Promise<boolean> {
  process.stdout.write(`${printable(lines.filter(Boolean).join('\n'))}\n`);
  const prompts = await import('@clack/prompts');
  return (await prompts.confirm({ message: 'Let your clients run this server?', initialValue: false })) === true;
}

async function checkServers(call: Call, names: string[], seconds: number): Promise<CheckResult[]> {
  const exported = await call('servers.export', { reveal_secrets: true });
  const entries = new Map(Object.entries(exported.mcpServers));
  const errors = new Map(exported.errors.map(({ name, message }) => [name, message]));
  const known = new Set([...entries.keys(), ...errors.keys(), ...exported.pending]);
  // Fails for a name that does not exist at all.
  for (const name of names) if (!known.has(name)) await call('servers.get', { name });

  const { ServerCheck } = await import('./check.ts');
  const results: CheckResult[] = [];
  const queue = [...(names.length > 0 ? new Set(names) : known)].sort().entries();
  const work = async (): Promise<void> => {
    for (const [index, name] of queue) {
      const [entry, error] = [entries.get(name), errors.get(name)];
      if (entry) results[index] = await new ServerCheck(name, entry, exported.secret_values ?? [], seconds).run();
      else
        results[index] = error
          ? { name, status: 'failed', error }
          : { name, status: known.has(name) ? 'pending' : 'disabled' };
    }
  };
  await Promise.all(Array.from({ length: CHECKS_AT_ONCE }, work));
  return results;
}

function checkLine({ name, status, tools = [], error }: CheckResult): string {
  if (status === 'failed') return `${name}: ${paint('red', 'failed')}: ${error}`;
  if (status === 'disabled') return `${name}: switched off, so not started`;
  if (status === 'pending')
    return `${name}: ${paint('yellow', 'pending')}, so not started. See \`skillgesture mcp approve ${name}\``;
  return `${name}: ${paint('green', 'connected')}, ${plural(tools.length, 'tool')}${tools.length > 0 ? `: ${tools.join(', ')}` : ''}`;
}

export function addTrustCommands(mcp: Command): void {
  addCommand<{ scope?: ServerScope; yes?: boolean; revealSecrets?: boolean }>(mcp, {
    usage: 'approve <name>',
    summary: 'Show a pending server, and allow it to be written to configs and started',
    example: 'mcp approve github',
    options: [
      new Option('-y, --yes', 'do not ask on a terminal'),
      new Option('--reveal-secrets', 'show the masked values too'),
      serverScopeOption('the record of this scope, instead of the one that wins'),
      ...whereOptions(),
    ],
    async run({ call, args: [name = ''], options, json }) {
      const shown = await call('servers.get', {
        ...selector(name, options.scope),
        reveal_secrets: options.revealSecrets,
      });
      const { server, digest = '', last_approved, changed_secrets } = shown;
      if (server.approved)
        return { data: { server }, text: () => [...serverLines(server), 'It was already approved.'] };
      const review = reviewLines(shown);
      const asks = process.stdin.isTTY && process.stdout.isTTY && !options.yes && !json;
      if (asks && !(await confirm(review))) throw new SkillgestureError('FORBIDDEN', `${server.name} stays pending.`);
      await call('servers.approve', { server_id: server.id, digest });
      return {
        data: { server: { ...server, approved: true }, last_approved, changed_secrets },
        text: () => [...(asks ? [] : review), `Approved ${server.name}.`],
      };
    },
  });

  addCommand<{ timeout?: number }>(mcp, {
    usage: 'check [names...]',
    summary: 'Connect to the approved servers and list their tools',
    example: 'mcp check github',
    options: [numberOption('--timeout <seconds>', `for each server (default: ${CHECK_SECONDS})`), ...whereOptions()],
    async run({ call, args: names, options }) {
      const servers = await checkServers(call, names, options.timeout || CHECK_SECONDS);
      const isFailure = ({ status }: CheckResult): boolean =>
        names.length > 0 ? status !== 'connected' : status === 'failed';
      return {
        data: { servers },
        text: () => (servers.length > 0 ? servers.map(checkLine) : ['There is no MCP server to check.']),
        exitCode: servers.some(isFailure) ? EXIT.failed : EXIT.done,
      };
    },
  });
}
