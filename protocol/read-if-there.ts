import { readFileSync, statSync } from 'node:fs';

/** Nothing unless it is a regular file that can be read. Opening a FIFO would wait for ever. */
export function readIfThere(file: string): Buffer | undefined {
  try {
    return statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined;
  } catch {
    return undefined;
  }
}
