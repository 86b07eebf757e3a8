import { once } from 'node:events';
import { type Connection, connectIfRunning } from '../protocol/connect.ts';
import { installedService } from '../protocol/launch.ts';
import { runManager } from '../protocol/service.ts';
import { controlClient } from './client.ts';

/** `undefined` when no daemon runs. Knocking at a socket that systemd holds would start one, so systemd is asked. */
export async function connectIfAwake(home: string): Promise<Connection | undefined> {
  const { socketActivated, name } = installedService(home) ?? {};
  if (socketActivated) {
    const { output } = await runManager(['systemctl', '--user', 'is-active', `${name}.socket`, `${name}.service`]);
    if (/^active\n(inactive|failed)$/.test(output)) return undefined;
  }
  return connectIfRunning(home, { channel: 'control' });
}

/** Settles once the daemon has closed its store and its socket, with the pid that it had. */
export async function stopDaemon(home: string): Promise<number | undefined> {
  const connection = await connectIfAwake(home);
  if (!connection) return undefined;
  const closed = once(connection.socket, 'close').catch(() => {});
  // Losing the connection is as good as an answer.
  await controlClient(connection)('daemon.stop', {}).catch(() => {});
  await closed;
  const { socketActivated, name } = installedService(home) ?? {};
  if (socketActivated) await runManager(['systemctl', '--user', 'stop', `${name}.service`]);
  (await connectIfAwake(home))?.socket.destroy();
  return connection.pid;
}
