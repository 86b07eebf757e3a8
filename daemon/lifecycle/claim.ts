import { once } from 'node:events';
import { chmodSync, mkdirSync, rmSync, statSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { open, type RootDatabase } from 'lmdb';
import { diskFull, freeBytes } from '../../protocol/disk.ts';
import { errnoOf, messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { HOME_FILES, homePath } from '../../protocol/home.ts';
import { dial } from '../../protocol/socket.ts';
import { adopt } from '../socket/adopt.ts';
import { ACTIVATION_FD } from './managed.ts';

export interface Listener {
  /** Starts handing over connections, beginning with those that arrived while the daemon was loading. */
  accept(serve: (socket: Socket) => void): void;
  /** False once the socket file has been deleted or replaced. Another daemon may then have started. */
  isReachable(): boolean;
  close(): void;
}

/**
 * Makes this process the home's one daemon, or finds that another is. Probing, clearing a stale socket and binding
 * happen inside a write transaction on a small database of its own: the system frees that lock if its holder dies.
 */
export async function claimSocket(home: string, isActivated: boolean): Promise<Listener | undefined> {
  enterHome(home);
  // systemd holds the socket, and runs one daemon for it.
  if (isActivated) return listen(home, ACTIVATION_FD);
  const lock = openLock(home);
  let listener: Listener | undefined;
  try {
    await lock.transactionSync(async () => {
      if (!(await isAnswered(home))) listener = await listen(home);
    });
  } finally {
    await lock.close();
  }
  return listener;
}

function openLock(home: string): RootDatabase {
  const settings = { path: homePath(home, 'startLock'), noSubdir: true, noSync: true, permissionsMode: 0o600 };
  try {
    return open(settings);
  } catch {
    if (freeBytes(home) === 0) throw diskFull(home, 'nothing can be stored');
    // It holds no data and is never flushed, so a power cut may well leave it unreadable.
    rmSync(settings.path, { force: true });
    return open(settings);
  }
}

/** From inside the home, the socket's address is short however long the home's path is. */
function enterHome(home: string): void {
  try {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    chmodSync(home, 0o700);
    process.chdir(home);
  } catch (error) {
    const cause = errnoOf(error) === 'EEXIST' || errnoOf(error) === 'ENOTDIR' ? 'it is not a folder' : messageOf(error);
    throw new SkillgestureError('INVALID_FOLDER', `${home} cannot be the home: ${cause}`);
  }
}

async function isAnswered(home: string): Promise<boolean> {
  try {
    return (await dial(home))?.destroy() !== undefined;
  } catch (error) {
    // A daemon with a full backlog is busy, not dead.
    if (errnoOf(error) === 'EAGAIN') return true;
    throw error;
  }
}

async function listen(home: string, fd?: number): Promise<Listener> {
  const early: Socket[] = [];
  let serve = (socket: Socket): void => void early.push(socket);
  const server = createServer({ pauseOnConnect: true }, (socket) => serve(adopt(socket)));
  if (fd === undefined) {
    rmSync(HOME_FILES.socket, { force: true });
    await once(server.listen({ path: HOME_FILES.socket, backlog: 1024 }), 'listening');
    chmodSync(HOME_FILES.socket, 0o600);
  } else await once(server.listen({ fd }, 1024), 'listening');
  const inodeNow = (): number | undefined => statSync(homePath(home, 'socket'), { throwIfNoEntry: false })?.ino;
  const inode = inodeNow();
  const isReachable = (): boolean => inodeNow() === inode;
  return {
    accept(handler) {
      serve = handler;
      early.splice(0).forEach(handler);
    },
    isReachable,
    // Closing unlinks the path, which by now may be another daemon's.
    close: () => void (isReachable() && server.close()),
  };
}
