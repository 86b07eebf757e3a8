import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { ownInstall } from '../protocol/launch.ts';

/** Homebrew and Snap delete a version's folder at an upgrade, but keep these links. */
const LASTING_NODES = [
  '/opt/homebrew/bin/node',
  '/usr/local/bin/node',
  '/home/linuxbrew/.linuxbrew/bin/node',
  '/snap/node/current/bin/node',
];

export interface Installation {
  node: string;
  daemon: string;
  shim: string;
  /** The package's folder. */
  root: string;
}

/** The absolute paths that go into configs and units, which are run without the user's PATH. */
export function installation(): Installation {
  const { node, script } = ownInstall();
  return {
    node: LASTING_NODES.find((link) => existsSync(link) && realpathSync(link) === node) ?? node,
    daemon: script,
    shim: join(dirname(script), 'skillgesture-shim.cjs'),
    root: dirname(dirname(script)),
  };
}

/** Whether a path, or a bare name on the PATH, can be run. */
export function isProgram(command: string): boolean {
  const folders = command.includes('/') ? [''] : (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.some((folder) => {
    try {
      accessSync(join(folder, command), constants.X_OK);
      return statSync(join(folder, command)).isFile();
    } catch {
      return false;
    }
  });
}
