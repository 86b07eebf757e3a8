import { once } from 'node:events';
import { setTimeout as delay } from 'node:timers/promises';
import { toWireError } from '../../protocol/errors.ts';
import type { Welcome } from '../../protocol/hello.ts';
import { newestInstall, ownInstall } from '../../protocol/launch.ts';
import { readFirstLine } from '../../protocol/socket.ts';
import type { Listener } from './claim.ts';

/** Where systemd passes the listening socket. */
export const ACTIVATION_FD = 3;
/** The unit's `RestartPreventExitStatus`. */
export const EXIT_DO_NOT_RESTART = 78;
const REFUSING_MS = 200;

/** After `handOverToNewer`, the socket was meant for this process's parent. */
export function isSocketActivated(isService: boolean): boolean {
  const meantFor = Number(process.env.LISTEN_PID);
  return Number(process.env.LISTEN_FDS) >= 1 && (meantFor === process.pid || (isService && meantFor === process.ppid));
}

/**
 * A service names one install for good. Once the home has seen a newer one elsewhere, as after a switch of Node
 * versions, this process only stands in for it before the manager, and exits when it does.
 */
export async function handOverToNewer(home: string, isActivated: boolean): Promise<void> {
  const { node, script } = newestInstall(home);
  if (script === ownInstall().script) return;
  const child = process.getBuiltinModule('node:child_process').spawn(node, [script, '--service', '--home', home], {
    stdio: ['ignore', 'inherit', 'inherit', isActivated ? ACTIVATION_FD : 'ignore'],
  });
  for (const signal of ['SIGTERM', 'SIGINT', 'SIGHUP'] as const) process.on(signal, () => child.kill(signal));
  const [status] = await once(child, 'exit');
  process.exit(status ?? 1);
}

/** The client whose knock started this daemon cannot see its stderr, so it is told the cause over the socket. */
export async function refuseCallers(listener: Listener, error: unknown): Promise<void> {
  const { code, message } = toWireError(error);
  const welcome: Welcome = { status: 'refused', error: { code, message: `The daemon could not start: ${message}` } };
  listener.accept((socket) => {
    void readFirstLine(socket, 65_536).then(() => socket.end(`${JSON.stringify(welcome)}\n`));
  });
  await delay(REFUSING_MS);
}
