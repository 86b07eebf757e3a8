import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { BUILD, isNewer } from './build.ts';
import { SkillgestureError } from './errors.ts';
import type { Install } from './hello.ts';
import { homePath } from './home.ts';
import { parseJson } from './replies.ts';

const START_TIMEOUT_MS = 25_000;

/** The daemon outlives the agent that starts it, so it must not keep that agent's keys. */
const INHERITED_VARIABLES = ['HOME', 'USER', 'LOGNAME', 'PATH', 'LANG', 'LC_ALL', 'TZ', 'NODE_EXTRA_CA_CERTS'];

/** The three executables sit side by side, whatever links to them. */
export function ownInstall(): Install {
  const script = join(dirname(realpathSync.native(process.argv[1] ?? '.')), 'skillgestured.js');
  return { ...BUILD, node: process.execPath, script };
}

/** Starts a detached daemon, and settles once it listens, has found another one there, or has failed. */
export function launchDaemon(home: string): Promise<void> {
  const { node, script } = newestInstall(home);
  const child = process.getBuiltinModule('node:child_process').spawn(node, [script, '--home', home], {
    cwd: '/',
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: Object.fromEntries(INHERITED_VARIABLES.map((name) => [name, process.env[name]])),
  });
  let stderr = '';
  let timer: NodeJS.Timeout;
  return new Promise<void>((resolve, reject) => {
    const fail = (cause: string): void =>
      reject(new SkillgestureError('DAEMON_UNAVAILABLE', `The daemon could not start: ${cause}`));
    timer = setTimeout(() => fail(`it was not ready in time. See ${homePath(home, 'log')}`), START_TIMEOUT_MS);
    child.stdout.once('data', () => resolve());
    child.stderr.on('data', (chunk: Buffer) => {
      stderr += chunk;
    });
    child.on('error', (error) => fail(error.message));
    child.on('close', (status, signal) => {
      if (status === 0) resolve();
      else fail(signal ? describeCrash(home, signal) : stderr.trim().replace(/^skillgestured: /, ''));
    });
  }).finally(() => {
    clearTimeout(timer);
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  });
}

/** An old shim that finds no daemon starts the newest one that this home has seen, so it never downgrades it. */
function newestInstall(home: string): Install {
  const own = ownInstall();
  const file = homePath(home, 'install');
  const last = existsSync(file) ? (parseJson(readFileSync(file, 'utf8')) as Install | undefined) : undefined;
  return last?.version && isNewer(last, own) && existsSync(last.script) && existsSync(last.node) ? last : own;
}

function describeCrash(home: string, signal: string): string {
  if (signal === 'SIGBUS' || signal === 'SIGSEGV') {
    return `it died of ${signal}, which means that ${homePath(home, 'store')} is cut short or damaged. Run \`skillgesture restore FILE\` with a backup.`;
  }
  if (signal === 'SIGABRT' && process.platform === 'darwin') {
    return 'it was aborted, as happens inside an agent’s sandbox. Run `skillgesture service install` from a terminal.';
  }
  return `it was ended by ${signal}.`;
}
