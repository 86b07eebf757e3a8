import type { Socket } from 'node:net';
import { errnoOf, messageOf, SkillgestureError } from './errors.ts';
import { type ConnectionOptions, type Hello, LOCATION_VARIABLES, type Locations, type Welcome } from './hello.ts';
import { homePath, userHome } from './home.ts';
import { launchDaemon, ownInstall } from './launch.ts';
import { type LineSink, lineReader } from './lines.ts';
import { parseJson } from './replies.ts';
import { dial, launchFolder, readArrived, readingInto } from './socket.ts';

const PATIENCE_MS = 20_000;
const RETRY_MS = 20;
const MAX_LAUNCHES = 3;

export interface Connection {
  socket: Socket;
  /** Names the receiver of the daemon's lines. It must copy a line that it keeps. */
  listen(onLine: (line: Buffer) => void): void;
  pid: number;
  /** Whether this client had to start the daemon. */
  started: boolean;
}

let mayReplace = true;

/** Connects to the home's daemon. Starts one if none answers, and replaces an older one, once. */
export async function connectOrStart(home: string, options: ConnectionOptions): Promise<Connection> {
  for (let launches = 0; ; launches++) {
    const connection = await connectIfRunning(home, options, mayReplace);
    if (connection) return { ...connection, started: launches > 0 };
    if (launches === MAX_LAUNCHES) throw unavailable(home, 'it stops as soon as it has started');
    await launchDaemon(home);
  }
}

/** `undefined` when no daemon runs. One that is on its way out is waited for. */
export async function connectIfRunning(
  home: string,
  options: ConnectionOptions,
  replaceOlder = false,
): Promise<Connection | undefined> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    try {
      const sink: LineSink = { line() {}, oversized() {} };
      const listen: Connection['listen'] = (onLine) => {
        sink.line = onLine;
      };
      const line = `${JSON.stringify(helloFor(options, replaceOlder))}\n`;
      const read = lineReader(Number.POSITIVE_INFINITY, sink);
      const socket = await dial(home, { line, onread: readingInto(read) });
      if (!socket) return undefined;
      const welcome = await readWelcome({ socket, listen }, read, deadline);
      if (welcome?.status === 'ready') return { socket, listen, pid: welcome.pid, started: false };
      socket.destroy();
      if (welcome?.status === 'refused') throw new SkillgestureError(welcome.error.code, welcome.error.message);
      if (welcome?.status === 'stopping' && replaceOlder) mayReplace = false;
    } catch (error) {
      if (error instanceof SkillgestureError) throw error;
      // A full backlog, or a daemon that died as we knocked.
      if (!['EAGAIN', 'ECONNRESET', 'EPIPE'].includes(errnoOf(error) ?? '')) throw unavailable(home, messageOf(error));
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
  throw unavailable(home, `it did not answer within ${PATIENCE_MS / 1000} s`);
}

function ownLocations(): Locations {
  const set = LOCATION_VARIABLES.filter((name) => process.env[name]).map((name) => [name, process.env[name]]);
  return { ...Object.fromEntries(set), HOME: userHome() };
}

function helloFor(options: ConnectionOptions, replaceOlder: boolean): Hello {
  return { ...options, install: ownInstall(), replaceOlder, folder: launchFolder(), locations: ownLocations() };
}

/** Nothing if the daemon closes the connection, or does not answer in time. */
function readWelcome(
  { socket, listen }: Pick<Connection, 'socket' | 'listen'>,
  read: (chunk: Buffer) => void,
  deadline: number,
): Promise<Welcome | undefined> {
  let timer: NodeJS.Timeout | undefined;
  return new Promise<Welcome | undefined>((resolve) => {
    let hasArrived = false;
    listen((line) => {
      hasArrived = true;
      resolve(parseJson(line.toString()) as Welcome | undefined);
    });
    // It is nearly always there by now, and a process's first timer costs half a millisecond.
    read(readArrived(socket));
    if (hasArrived) return;
    timer = setTimeout(() => socket.destroy(), deadline - Date.now());
    socket.once('close', () => resolve(undefined));
  }).finally(() => timer && clearTimeout(timer));
}

function unavailable(home: string, cause: string): SkillgestureError {
  const message = `Cannot reach the daemon at ${homePath(home, 'socket')}: ${cause}. See \`skillgesture logs\`.`;
  return new SkillgestureError('DAEMON_UNAVAILABLE', message);
}
