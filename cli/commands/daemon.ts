import { type Command, Option } from 'commander';
import { connectOrStart } from '../../protocol/connect.ts';
import { formatBytes } from '../../protocol/limits.ts';
import type { Status } from '../../protocol/methods/daemon.ts';
import { controlClient } from '../client.ts';
import { addCommand, EXIT, numberOption } from '../command.ts';
import { connectIfAwake, stopDaemon } from '../running.ts';
import { paint, plural, problemLine, table } from '../terminal.ts';

const LISTED_PROBLEMS = 20;
const COUNTED: Record<string, string> = {
  skills: 'skill',
  ambientSkills: 'ambient skill',
  groups: 'group',
  sessions: 'session',
  mcpServers: 'MCP server',
  mcpServersPending: 'pending MCP server',
};

export function addDaemonCommands(program: Command): void {
  addCommand(program, {
    usage: 'status',
    summary: 'Show the daemon, its agents, watches and problems. Exits 3 if none runs',
    example: 'status --json',
    async run({ home }) {
      const connection = await connectIfAwake(home);
      if (!connection) {
        const text = (): string[] => [`No daemon is running for ${home}. The next agent or command starts one.`];
        return {
          data: { running: false, pid: null, version: null, home, problems: [] },
          text,
          exitCode: EXIT.notRunning,
        };
      }
      const status = await controlClient(connection)('daemon.status', {}).finally(() => connection.socket.unref());
      return { data: status, text: () => describeStatus(status) };
    },
  });

  addCommand(program, {
    usage: 'start',
    summary: 'Start the daemon in the background',
    example: 'start',
    async run({ home }) {
      const { socket, pid, started } = await connectOrStart(home, { channel: 'control' });
      socket.unref();
      return {
        data: { running: true, pid, started },
        text: () => [`The daemon is ${started ? 'now' : 'already'} running (pid ${pid}).`],
      };
    },
  });

  addCommand(program, {
    usage: 'stop',
    summary: 'Stop the daemon. Connected agents start it again with their next call',
    example: 'stop',
    async run({ home }) {
      const pid = await stopDaemon(home);
      return {
        data: { running: false, stopped: Boolean(pid), pid },
        text: () => [pid ? `Stopped the daemon (pid ${pid}).` : 'No daemon is running.'],
      };
    },
  });

  addCommand(program, {
    usage: 'reload',
    summary: 'Reread configuration and skill folders, without dropping a connection',
    example: 'reload',
    run: async ({ call }) => ({ data: await call('daemon.reload', {}), text: () => ['Reloaded.'] }),
  });

  addCommand<{ lines: number; follow?: boolean }>(program, {
    usage: 'logs',
    summary: "Show the end of the daemon's log",
    example: 'logs --lines 200 --follow',
    options: [
      numberOption('-n, --lines <count>', 'how many lines').default(50),
      new Option('-f, --follow', 'keep printing new lines'),
    ],
    run: async ({ home, json, options }) => (await import('../logs.ts')).showLogs(home, { ...options, json }),
  });
}

function describeStatus(status: Status): (string | false)[] {
  const { agents, watches, problems } = status;
  const words = (key: string): string => key.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  const facts = Object.entries({
    home: status.home,
    ...status.settings,
    library: Object.entries(status.counts)
      .map(([name, count]) => plural(count, COUNTED[name] ?? name))
      .join(', '),
  });
  const section = (lines: string[]): string[] => (lines.length > 0 ? ['', ...lines] : []);
  const worstFirst = problems.toSorted((a, b) => Number(a.severity === 'warning') - Number(b.severity === 'warning'));
  return [
    `${paint('green', 'Running')}: version ${status.version}, pid ${status.pid}, up ${duration(status.uptimeSeconds)}, ${formatBytes(status.memoryBytes)}, ${plural(agents.length, 'agent')}`,
    ...facts.map(([name, value]) => `  ${`${words(name)}:`.padEnd(12)}${value}`),
    ...section(
      table(
        ['AGENT', 'PROFILE', 'FOLDER'],
        agents.map(({ client, profile, folder }) => [client ?? '-', profile, folder]),
      ),
    ),
    ...section(
      table(
        ['WATCH', 'PATH', 'LAST RESULT'],
        watches.map(({ kind, path, lastResult }) => [kind, path, lastResult ?? '-']),
      ),
    ),
    ...section(worstFirst.slice(0, LISTED_PROBLEMS).map(problemLine)),
    problems.length > LISTED_PROBLEMS && `… and ${problems.length - LISTED_PROBLEMS} more; --json lists them all.`,
  ];
}

function duration(seconds: number): string {
  const units = [
    [86_400, 'd'],
    [3600, 'h'],
    [60, 'min'],
  ] as const;
  const [size, unit] = units.find(([length]) => seconds >= length) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}
