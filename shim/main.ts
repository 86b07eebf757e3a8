import { BUILD } from '../protocol/build.ts';
import { CLIENTS, toClientName } from '../protocol/clients.ts';
import { PROFILES, SKILL_SCOPES } from '../protocol/hello.ts';
import { resolveHome } from '../protocol/home.ts';
import { Relay } from './relay.ts';

const USAGE = `Usage: skillgesture-shim [options]

What an MCP client launches: relays stdio to the Skillgesture daemon, and starts it if need be.

  --home DIR        the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)
  --profile NAME    the tools to offer: ${PROFILES.join(', ')} (default: cc)
  --client NAME     the agent, whose own skill folders are then not offered twice:
                    ${CLIENTS.join(', ')}
  --workspace NAME  instead of the workspace of the launch folder
  --scope NAME      where writes that name no scope go: ${SKILL_SCOPES.join(', ')}
`;

const FLAGS: Record<string, (value: string) => boolean> = {
  '--home': Boolean,
  '--workspace': Boolean,
  '--profile': (value) => PROFILES.some((profile) => profile === value),
  '--scope': (value) => SKILL_SCOPES.some((scope) => scope === value),
  '--client': (value) => toClientName(value) !== undefined,
};

function run(args: string[]): void {
  if (args.includes('--help') || args.includes('-h')) process.stdout.write(USAGE);
  else if (args.includes('--version')) process.stdout.write(`${BUILD.version}\n`);
  else {
    const { home, ...options } = readFlags(args);
    new Relay(resolveHome(home), { ...options, channel: 'mcp' }).start();
  }
}

/** Loading `util.parseArgs` would cost every agent a millisecond. */
function readFlags(args: string[]): Record<string, string> {
  const values: Record<string, string> = {};
  const words = args.flatMap((arg) => /^(--\w+)=(.*)$/s.exec(arg)?.slice(1) ?? arg);
  for (let at = 0; at < words.length; at += 2) {
    const [flag = '', value = ''] = words.slice(at);
    if (!flag.startsWith('--') || !FLAGS[flag]?.(value)) {
      process.stderr.write(`skillgesture-shim: cannot use "${`${flag} ${value}`.trim()}"\n\n${USAGE}`);
      process.exit(2);
    }
    values[flag.slice(2)] = value;
  }
  return values;
}

run(process.argv.slice(2));
