import { fstatSync, writeSync } from 'node:fs';
import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { errnoOf } from '../protocol/errors.ts';
import { readingInto } from '../protocol/socket.ts';

/** Clients give a pipe or a socket, which is read without a stream's buffers. A person may give a file or a terminal. */
export function openInput(onChunk: (chunk: Buffer) => void): Readable {
  const stats = fstatSync(0);
  if (!stats.isFIFO() && !stats.isSocket()) return process.stdin.on('data', onChunk);
  const options = { fd: 0, readable: true, writable: false, onread: readingInto(onChunk) };
  return new Socket(options).resume();
}

/** Blocks while the client does not read, which holds back the daemon's replies to this client alone. */
export function writeOutput(line: Buffer | string): void {
  const bytes = typeof line === 'string' ? Buffer.from(line) : line;
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(1, bytes, written);
    } catch (error) {
      if (errnoOf(error) !== 'EAGAIN') process.exit(0);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}
