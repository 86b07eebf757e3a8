import { basename } from 'node:path';
import { type Logger, pino } from 'pino';
import { createStream } from 'rotating-file-stream';
import { HOME_FILES, homePath } from '../../protocol/home.ts';

const FILE_SIZE = '5M';
const OLD_FILES = 3;

/** JSON lines in `logs/daemon.log`, rotated to `daemon.log.1` and so on. */
export function openLog(home: string): { log: Logger; close(): Promise<void> } {
  const open = (): ReturnType<typeof createStream> => {
    const options = { path: homePath(home, 'logs'), size: FILE_SIZE, rotate: OLD_FILES, mode: 0o600 } as const;
    // A log that cannot be written, as on a full disk, must not stop the daemon. The next line opens it again.
    return createStream(basename(HOME_FILES.log), options).on('error', () => {});
  };
  let stream = open();
  const destination = {
    write(line: string): void {
      if (stream.errored) stream = open();
      if (!stream.writableEnded) stream.write(line);
    },
  };
  return {
    log: pino({ base: { pid: process.pid }, timestamp: pino.stdTimeFunctions.isoTime }, destination),
    close: () => new Promise((resolve) => stream.end(resolve)),
  };
}
