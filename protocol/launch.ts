import { existsSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { BUILD, isNewer } from './build.ts';
import { freeBytes } from './disk.ts';
import { errnoOf, SkillgestureError } from './errors.ts';
import type { Install } from './hello.ts';
import { homePath } from './home.ts';
import { readIfThere } from './read-if-there.ts';
import { parseJson } from './replies.ts';
import { runManager, type Service } from './service.ts';
import { dial } from './socket.ts';

const START_TIMEOUT_MS = 25_000;
/** How long a service manager, or another client, is given to start the daemon. */
const PATIENCE_MS = 3000;
const POLL_MS = 20;

/** The daemon outlives the agent that starts it, so it must not keep that agent's keys. */
const INHERITED_VARIABLES = ['HOME', 'USER', 'LOGNAME', 'PATH', 'LANG', 'LC_ALL', 'TZ', 'NODE_EXTRA_CA_CERTS'];

/** The three executables sit side by side, whatever links to them. */
export function ownInstall(): Install {
  const script = `${__dirname}/skillgestured.js`;
  return { ...BUILD, node: process.execPath, script };
}

let askedManagerAt = 0;

/** Settles once a daemon listens: the service's if there is one that works, else a detached one. */
export async function launchDaemon(home: string): Promise<void> {
  const service = installedService(home);
  // A manager does not say why a daemon failed, so the attempt after a fruitless one is our own.
  if (service && Date.now() - askedManagerAt > PATIENCE_MS) {
    askedManagerAt = Date.now();
    if (await startService(home, service)) return;
  }
  const marker = homePath(home, 'starting');
  if (isStartedByAnother(marker) && (await listensSoon(home))) return;
  // LMDB can refuse to open the start lock at the instant when another process closes it, so one failure proves little.
  const startedAt = Date.now();
  await spawnDaemon(home)
    .catch((error: unknown) => (Date.now() - startedAt < START_TIMEOUT_MS ? spawnDaemon(home) : Promise.reject(error)))
    .finally(() => existsSync(marker) && rmSync(marker, { force: true }));
}

/**
 * Only spares the machine a daemon for each agent, when all of them lose theirs at once. What makes it exactly one is
 * the daemon's own lock.
 */
function isStartedByAnother(marker: string): boolean {
  try {
    writeFileSync(marker, '', { flag: 'wx', mode: 0o600 });
    return false;
  } catch (error) {
    const since = errnoOf(error) === 'EEXIST' && statSync(marker, { throwIfNoEntry: false })?.mtimeMs;
    return Date.now() - (since || 0) < PATIENCE_MS;
  }
}

async function listensSoon(home: string): Promise<boolean> {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; ) {
    if ((await dial(home).catch(() => undefined))?.destroy()) return true;
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
  return false;
}

export function installedService(home: string): Service | undefined {
  const service = readNote<Service>(homePath(home, 'service'));
  const isWhole =
    [service?.start, service?.files].every(Array.isArray) &&
    [service?.manager, service?.name, service?.node, service?.script].every((field) => typeof field === 'string');
  return isWhole ? service : undefined;
}

/** False if the manager refuses, or no daemon listens soon after. */
async function startService(home: string, { start, node, script }: Service): Promise<boolean> {
  let accepted = false;
  if (existsSync(node) && existsSync(script)) for (const command of start) accepted = (await runManager(command)).ok;
  return accepted && listensSoon(home);
}

/** Settles once the daemon listens, has found another one there, or has failed. */
function spawnDaemon(home: string): Promise<void> {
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
export function newestInstall(home: string): Install {
  const own = ownInstall();
  const last = readNote<Install>(homePath(home, 'install'));
  return last?.version && isNewer(last, own) && existsSync(last.script) && existsSync(last.node) ? last : own;
}

function readNote<Note>(file: string): Note | undefined {
  return parseJson(readIfThere(file)?.toString() ?? '') as Note | undefined;
}

function describeCrash(home: string, signal: string): string {
  // LMDB maps its lock files, and the system ends a process that touches a page for which there is no room.
  if (signal === 'SIGBUS' && freeBytes(home) === 0) return `the disk that holds ${home} is full. Free some space.`;
  if (signal === 'SIGBUS' || signal === 'SIGSEGV') {
    return `it died of ${signal}, which means that ${homePath(home, 'store')} is cut short or damaged. Run \`skillgesture restore FILE\` with a backup.`;
  }
  if (signal === 'SIGABRT' && process.platform === 'darwin') {
    return 'it was aborted, as happens inside an agent’s sandbox. Run `skillgesture service install` from a terminal.';
  }
  return `it was ended by ${signal}.`;
}
