import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as delay } from 'node:timers/promises';
import { BUILD } from '../../protocol/build.ts';
import type { Install } from '../../protocol/hello.ts';
import { homePath } from '../../protocol/home.ts';
import { ownInstall } from '../../protocol/launch.ts';
import { assembleDaemon } from '../daemon.ts';
import { importLegacyAtFirstStart } from '../legacy/first-start.ts';
import { openLibrary } from '../library.ts';
import { Connections } from '../socket/connections.ts';
import { Store } from '../store/store.ts';
import type { Listener } from './claim.ts';
import { openLog } from './log.ts';

const FILE_CHECK_MS = 1000;
/** How long the calls under way may hold up a shutdown. */
const DRAIN_MS = 5000;

/** Opens everything and serves until told to stop. Settles once the daemon answers. */
export async function runDaemon(home: string, listener: Listener): Promise<void> {
  const { log, close: closeLog } = openLog(home);
  try {
    if (existsSync(homePath(home, 'restore'))) (await import('../maintenance/swap.ts')).swapInRestored(home, log);
    const store = await Store.open(home);
    const library = openLibrary(store, log);
    await importLegacyAtFirstStart(library);

    const stop = async (reason: string, status = 0): Promise<void> => {
      if (connections.refusing) return;
      connections.refusing = true;
      log.info({ reason }, 'stopping');
      await Promise.race([daemon.stop(), delay(DRAIN_MS)]);
      connections.closeAll();
      // The socket goes last, so that no successor opens the store while this daemon may still write to it.
      await Promise.race([Promise.allSettled([store.close(), closeLog()]), delay(DRAIN_MS)]);
      listener.close();
      process.exit(status);
    };
    const daemon = assembleDaemon(library, { stop, agents: () => connections.agents() });
    const connections = new Connections(library, daemon.call, (newer) => {
      rememberInstall(home, newer);
      stop(`making way for version ${newer.version}`);
    });

    for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, () => stop(signal));
    process.on('SIGHUP', () => void daemon.reload());
    process.on('unhandledRejection', (error) => log.error({ err: error }, 'unhandled rejection'));
    process.on('uncaughtException', (error) => {
      log.fatal({ err: error }, 'uncaught exception');
      stop('a fault', 1);
    });
    setInterval(() => {
      if (!listener.isReachable()) stop('its socket was deleted or replaced');
      else if (!store.isInPlace()) stop('its store was deleted or replaced');
    }, FILE_CHECK_MS);

    rememberInstall(home, ownInstall());
    listener.accept((socket) => void connections.serve(socket));
    log.info({ version: BUILD.version }, 'listening');
    daemon.start();
  } catch (error) {
    log.fatal({ err: error }, 'could not start');
    await closeLog();
    throw error;
  }
}

/** Tells clients of older installs which daemon to start. It is only a hint, so failing to write it is no fault. */
function rememberInstall(home: string, install: Install): void {
  try {
    writeFileSync(homePath(home, 'install'), JSON.stringify(install), { mode: 0o600 });
  } catch {}
}
