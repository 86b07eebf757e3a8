import { Socket } from 'node:net';
import { readingInto } from '../../protocol/socket.ts';

/** Chunks are handed over one at a time, so every connection can use the same bytes. */
const SHARED_BUFFER = Buffer.allocUnsafeSlow(65_536);

/**
 * Moves a paused connection into a socket whose `data` listeners must copy what they keep. An accepted socket
 * allocates 64 KiB for every chunk, a twentieth of a read's time, and Node offers `onread` only to a new one.
 */
export function adopt(accepted: Socket): Socket {
  const { _handle: handle } = accepted as { _handle?: object };
  Object.assign(accepted, { _handle: null }).destroy();
  const onread = readingInto((chunk) => socket.emit('data', chunk), SHARED_BUFFER);
  const options = { handle, onread, pauseOnCreate: true, allowHalfOpen: true, readable: true, writable: true };
  const socket: Socket = new Socket(options);
  return socket.on('error', () => socket.destroy());
}
