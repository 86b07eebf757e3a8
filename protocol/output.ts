import { writeSync } from 'node:fs';
import { errnoOf } from './errors.ts';

/** Writes to stdout without making `process.stdout`, and blocks for as long as the reader does not read. */
export function writeToStdout(text: Buffer | string): void {
  const bytes = typeof text === 'string' ? Buffer.from(text) : text;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
