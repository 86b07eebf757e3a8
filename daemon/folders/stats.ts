import { type Stats, statSync } from 'node:fs';

/** Follows links. Nothing, for a path that is missing or cannot be looked at. */
export function statIfThere(path: string): Stats | undefined {
  try {
    // Missing paths are common, and an exception costs more than the system call.
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** Changes when the file does, except within a tick of its last change. */
export function fileStamp({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/** A second write within one tick of the file system's clock leaves the times as they are. Some count in seconds. */
export function clockTickMs({ ctimeMs }: Stats): number {
  return ctimeMs % 1000 === 0 ? 2000 : 20;
}
