import type { Socket } from 'node:net';
import { BUILD, isNewer } from '../../protocol/build.ts';
import { toWireError } from '../../protocol/errors.ts';
import type { Install, Welcome } from '../../protocol/hello.ts';
import type { ConnectedAgent } from '../../protocol/methods/daemon.ts';
import { parseJson } from '../../protocol/replies.ts';
import { readFirstLine, send } from '../../protocol/socket.ts';
import { announceWarm } from '../../protocol/warm-up.ts';
import type { Library } from '../library.ts';
import type { CallSoon } from '../operations.ts';
import { serveControl } from './control.ts';
import { callerOf, readIntroduction, readOptions } from './hello.ts';

const HELLO_BYTES = 64 * 1024;
const HELLO_TIMEOUT_MS = 30_000;

/** Greets each connection, and hands it to MCP or to the control RPC. */
export class Connections {
  private readonly open = new Map<Socket, ConnectedAgent | undefined>();
  /** Set when the daemon begins to stop. Newcomers are then told to wait for its successor. */
  refusing = false;

  constructor(
    private readonly library: Library,
    private readonly call: CallSoon,
    private readonly makeWayFor: (newer: Install) => void,
  ) {}

  agents(): ConnectedAgent[] {
    return [...this.open.values()].filter((agent) => agent !== undefined);
  }

  closeAll(): void {
    for (const socket of this.open.keys()) socket.destroySoon();
  }

  async serve(socket: Socket): Promise<void> {
    const ended = new AbortController();
    this.open.set(socket, undefined);
    socket.once('close', () => {
      this.open.delete(socket);
      ended.abort();
    });
    const giveUp = (): void => void socket.destroy();
    const line = await readFirstLine(socket.setTimeout(HELLO_TIMEOUT_MS, giveUp).once('end', giveUp), HELLO_BYTES);
    socket.setTimeout(0).off('end', giveUp);
    const welcome = (reply: Welcome): void => {
      send(socket, `${JSON.stringify(reply)}\n`);
      if (reply.status !== 'ready') socket.destroySoon();
    };
    try {
      const sent = parseJson(line ?? '');
      const { install, replaceOlder } = readIntroduction(sent);
      if (replaceOlder && isNewer(install, BUILD)) this.makeWayFor(install);
      if (this.refusing) return welcome({ status: 'stopping' });
      const hello = readOptions(sent);
      const caller = callerOf(hello, ended.signal);
      welcome({ status: 'ready', pid: process.pid, build: BUILD });
      if (hello.channel === 'control') return serveControl(socket, caller, this.call);
      const { folder, client, profile } = hello;
      if (!socket.destroyed) this.open.set(socket, { folder, client, profile, connectedAt: new Date().toISOString() });
      announceWarm();
      const { serveMcp } = await import('../mcp/socket.ts');
      serveMcp(socket, { library: this.library, call: this.call, caller, profile });
    } catch (error) {
      const { code, message } = toWireError(error);
      welcome({ status: 'refused', error: { code, message: `The hello line is not valid: ${message}` } });
    }
  }
}
