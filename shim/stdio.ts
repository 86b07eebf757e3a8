import { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { writeToStdout } from '../protocol/output.ts';
import { readingInto } from '../protocol/socket.ts';

/** Clients give a pipe or a socket, which is read without a stream's buffers. A person may give a file or a terminal. */
export function openInput(onChunk: (chunk: Buffer) => void): Readable {
  const options = { fd: 0, readable: true, writable: false, onread: readingInto(onChunk) };
  try {
    return new Socket(options);
  } catch {
    return process.stdin.on('data', onChunk);
  }
}

/** Blocks while the client does not read, which holds back the daemon's replies to this client alone. */
export function writeOutput(line: Buffer | string): void {
  try {
    writeToStdout(line);
  } catch {
    process.exit(0);
  }
}
