import { clockTickMs, statIfThere } from './stats.ts';

/** A path as it was when something was read from it. Numbers are compared faster than a `fileStamp` is spelt. */
export interface Witness {
  path: string;
  /** Absent, like the other numbers, if nothing was there. */
  ino?: number;
  size?: number;
  mtimeMs?: number;
  ctimeMs?: number;
  /** It changed so close to the reading that a further change might not show. */
  isUnsettled: boolean;
}

/** `since` is when the reading that it vouches for began. */
export function witnessOf(path: string, since: number): Witness {
  const stats = statIfThere(path);
  const tickMs = stats ? clockTickMs(stats) : 0;
  const isUnsettled = stats !== undefined && stats.ctimeMs > since - tickMs && stats.ctimeMs < Date.now() + tickMs;
  return { path, ino: stats?.ino, size: stats?.size, mtimeMs: stats?.mtimeMs, ctimeMs: stats?.ctimeMs, isUnsettled };
}

export function isUnchanged({ path, ino, size, mtimeMs, ctimeMs, isUnsettled }: Witness): boolean {
  if (isUnsettled) return false;
  const now = statIfThere(path);
  return now?.ino === ino && now?.size === size && now?.mtimeMs === mtimeMs && now?.ctimeMs === ctimeMs;
}
