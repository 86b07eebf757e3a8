import { readSync, writeSync } from 'node:fs';
import { connect, type OnReadOpts, type Socket } from 'node:net';
import { errnoOf } from './errors.ts';
import { HOME_FILES, homePath, MAX_SOCKET_PATH_BYTES, userHome } from './home.ts';

/** The folder that this process was started in, or the user's home if it has since been deleted. */
export function launchFolder(): string {
  try {
    return process.cwd();
  } catch {
    return userHome();
  }
}

/** Reads every chunk into one buffer, so `onChunk` must copy what it keeps. It spares each message an allocation. */
export function readingInto(onChunk: (chunk: Buffer) => void, buffer = Buffer.allocUnsafe(65_536)): OnReadOpts {
  const callback = (length: number): boolean => {
    onChunk(buffer.subarray(0, length));
    return true;
  };
  return { buffer, callback };
}

/**
 * As `socket.write`, but `line` is copied if it has to wait. While nothing is queued it takes one system call and none
 * of the stream's work, which costs as much again. What the system refuses goes to the stream, which waits or reports.
 */
export function send(socket: Socket, line: string | Buffer): boolean {
  const bytes = typeof line === 'string' ? Buffer.from(line) : line;
  let written = 0;
  try {
    if (socket.writableLength === 0) written = writeSync(descriptorOf(socket), bytes);
  } catch {}
  return written === bytes.length || socket.write(Buffer.from(bytes.subarray(written)));
}

/** What has already arrived, without waiting for a turn of the event loop. An end or an error is left to the stream. */
export function readArrived(socket: Socket): Buffer {
  const buffer = Buffer.allocUnsafe(1024);
  try {
    return buffer.subarray(0, readSync(descriptorOf(socket), buffer, 0, buffer.length, null));
  } catch {
    return buffer.subarray(0, 0);
  }
}

/** -1 once the socket is closed, which every system call refuses. */
function descriptorOf(socket: Socket): number {
  return (socket as { _handle?: { fd: number } })._handle?.fd ?? -1;
}

/**
 * Connects to the home's socket. `undefined` means that no daemon is there; a busy one is an error. The system
 * connects at once, so the daemon can read the `opening` line before Node has got round to saying so.
 */
export async function dial(home: string, opening?: { line: string; onread: OnReadOpts }): Promise<Socket | undefined> {
  try {
    const socket = open(home, opening?.onread);
    if (opening) send(socket, opening.line);
    return await new Promise((resolve, reject) => socket.on('error', reject).once('connect', () => resolve(socket)));
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'ECONNREFUSED'].includes(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

function open(home: string, onread?: OnReadOpts): Socket {
  const path = homePath(home, 'socket');
  if (Buffer.byteLength(path) <= MAX_SOCKET_PATH_BYTES) return connect({ path, onread });
  // `connect` makes its system call at once, so no other code sees the changed folder.
  const before = launchFolder();
  process.chdir(home);
  try {
    return connect({ path: HOME_FILES.socket, onread });
  } finally {
    process.chdir(before);
  }
}

/**
 * Takes one line off a socket and leaves the rest unread, with the socket paused.
 * `undefined` if the socket closes first, or the line grows past `maxBytes`.
 */
export function readFirstLine(socket: Socket, maxBytes: number): Promise<string | undefined> {
  return new Promise((resolve) => {
    let seen: Buffer = Buffer.alloc(0);
    const finish = (line?: string): void => {
      socket.pause().off('data', onData).off('close', onClose);
      resolve(line);
    };
    const onClose = (): void => finish();
    const onData = (chunk: Buffer): void => {
      seen = Buffer.concat([seen, chunk]);
      const end = seen.indexOf('\n');
      if (end >= 0) {
        finish(seen.toString('utf8', 0, end));
        if (end + 1 < seen.length) socket.unshift(seen.subarray(end + 1));
      } else if (seen.length > maxBytes) finish();
    };
    if (socket.destroyed) finish();
    else socket.on('data', onData).on('close', onClose).resume();
  });
}
