import { parseArgs } from 'node:util';
import { BUILD } from '../protocol/build.ts';
import { messageOf, toWireError } from '../protocol/errors.ts';
import { homePath, resolveHome } from '../protocol/home.ts';
import { claimSocket } from './lifecycle/claim.ts';
import { EXIT_DO_NOT_RESTART, handOverToNewer, isSocketActivated, refuseCallers } from './lifecycle/managed.ts';

const USAGE = `Usage: skillgestured [--home DIR]

Runs the Skillgesture daemon in the foreground. The shim and the CLI start it by themselves.

  --home DIR      the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)
  --service       says that systemd or launchd runs it
  --check STORE   only reads all of a store file, and prints what it found as JSON
  --copy-to FILE  with --check: makes a consistent copy, and reads that
`;

const OPTIONS = {
  home: { type: 'string' },
  service: { type: 'boolean', default: false },
  check: { type: 'string' },
  'copy-to': { type: 'string' },
  help: { type: 'boolean', short: 'h' },
  version: { type: 'boolean' },
} as const;

function readFlags(): ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'] {
  try {
    return parseArgs({ options: OPTIONS }).values;
  } catch (error) {
    process.stderr.write(`skillgestured: ${messageOf(error)}\n\n${USAGE}`);
    return process.exit(2);
  }
}

async function serve(home: string): Promise<string> {
  if (flags.service) await handOverToNewer(home, isActivated);
  const listener = await claimSocket(home, isActivated);
  if (!listener) return `A daemon is already running for ${home}.\n`;
  try {
    // Only the winner of a race to start loads the rest.
    const { runDaemon } = await import('./lifecycle/run.ts');
    await runDaemon(home, listener);
  } catch (error) {
    if (isActivated) await refuseCallers(listener, error);
    listener.close();
    throw error;
  }
  return `skillgestured ${BUILD.version} is listening on ${homePath(home, 'socket')}\n`;
}

async function check(store: string): Promise<string> {
  const { checkStoreFile } = await import('./store/check.ts');
  const outcome = await checkStoreFile(store, flags['copy-to']).catch(toWireError);
  process.exitCode = 'code' in outcome || outcome.damage.length > 0 ? 1 : 0;
  return `${JSON.stringify(outcome)}\n`;
}

/** Starting again would fail again, and a manager must not keep trying. launchd restarts after any status but 0. */
function failureStatus(): number {
  if (!flags.service) return 1;
  return process.platform === 'darwin' ? 0 : EXIT_DO_NOT_RESTART;
}

async function main(): Promise<string> {
  if (flags.help) return USAGE;
  if (flags.version) return `${BUILD.version}\n`;
  return flags.check ? check(flags.check) : serve(resolveHome(flags.home));
}

// Whoever started the daemon stops listening to it once it is up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const flags = readFlags();
const isActivated = isSocketActivated(flags.service);
main().then(
  (output) => process.stdout.write(output),
  (error) => process.stderr.write(`skillgestured: ${messageOf(error)}\n`, () => process.exit(failureStatus())),
);
