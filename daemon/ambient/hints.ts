import { basename, dirname } from 'node:path';
import { isJunkName } from '../folders/exclusions.ts';

export interface HintOptions {
  /** Whether this folder is known to be a skill's. */
  isSkill(dir: string): boolean;
  onHint(): void;
  /** Called once events can be relied on, and with `false` if they no longer can, as at the system's watch limit. */
  onTrust(trusted: boolean): void;
}

/**
 * Watches a root for anything that may mean that a skill was added, changed or removed. Only folders are watched,
 * down to each SKILL.md and no further, so a skill's size costs nothing. Resolves to the function that stops it.
 */
export async function watchForHints(
  root: string,
  { isSkill, onHint, onTrust }: HintOptions,
): Promise<() => Promise<void>> {
  const { watch } = await import('chokidar');
  let failed = false;
  const isInsideSkill = (path: string): boolean => {
    const parent = dirname(path);
    if (isSkill(parent)) return basename(path) !== 'subskills';
    return basename(dirname(parent)) === 'subskills' && isSkill(dirname(dirname(parent)));
  };
  // Links are left to the sweep: in a stranger's checkout one may lead anywhere.
  const watcher = watch(root, {
    ignoreInitial: true,
    followSymlinks: false,
    ignored: (path, stats) => path !== root && (stats?.isFile() || isJunkName(basename(path)) || isInsideSkill(path)),
  });
  watcher.on('raw', onHint).on('all', onHint);
  watcher.on('ready', () => onTrust(!failed));
  watcher.on('error', () => {
    failed = true;
    onTrust(false);
  });
  return () => watcher.close();
}
