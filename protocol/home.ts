import { resolve } from 'node:path';

/** Names inside the home. */
export const HOME_FILES = {
  socket: 'daemon.sock',
  startLock: 'start.lock',
  starting: 'starting',
  install: 'install.json',
  service: 'service.json',
  store: 'store.mdb',
  key: 'secret.key',
  keyId: 'vault.id',
  backups: 'backups',
  /** A checked backup, which the next daemon to start puts in place. */
  restore: 'restore',
  cache: 'cache',
  extracted: 'cache/skills',
  logs: 'logs',
  log: 'logs/daemon.log',
} as const;

/** `sun_path` holds 108 bytes on Linux and 104 on macOS, NUL included. Node 20 silently cuts a longer path. */
export const MAX_SOCKET_PATH_BYTES = 103;

export function userHome(): string {
  return process.env.HOME || process.getBuiltinModule('node:os').homedir();
}

export function defaultHome(): string {
  return resolve(userHome(), '.skillgesture');
}

/** Makes a path absolute, and expands a leading `~` that no shell has. */
export function resolveTyped(path: string, tilde: () => string = userHome): string {
  return resolve(path.replace(/^~(?=\/|$)/, tilde));
}

export function resolveHome(flag?: string): string {
  const chosen = flag || process.env.SKILLGESTURE_HOME;
  // Clients start the shim without a shell, so nothing has expanded a `~` in their config.
  return chosen ? resolveTyped(chosen) : defaultHome();
}

/** `home` is already resolved. */
export function homePath(home: string, name: keyof typeof HOME_FILES): string {
  return `${home}/${HOME_FILES[name]}`;
}
