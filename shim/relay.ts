import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import { type Connection, connectOrStart } from '../protocol/connect.ts';
import { toWireError, type WireError } from '../protocol/errors.ts';
import type { ConnectionOptions } from '../protocol/hello.ts';
import { LIMITS } from '../protocol/limits.ts';
import { lineReader } from '../protocol/lines.ts';
import { failureLine, isRequestId, oversizedLine, parseJson, type RequestId, replyId } from '../protocol/replies.ts';
import { send } from '../protocol/socket.ts';
import { announceWarm } from '../protocol/warm-up.ts';
import { openInput, writeOutput } from './stdio.ts';

/** How long requests that were piped in before the end of input may still take. */
const FAREWELL_MS = 3000;
/** A client's opening requests are fewer. Caching the code and setting V8's flags must not hold them up. */
const REPLIES_OF_A_START = 8;
const ACKNOWLEDGEMENT = '"notifications/subscriptions/acknowledged"';

const OUTCOME_UNKNOWN: WireError = {
  code: 'OUTCOME_UNKNOWN',
  message:
    'The daemon stopped while this call was in flight, so its outcome is unknown. Repeat a read; before repeating a write, read to see whether it took effect.',
};

interface Outgoing {
  line: string;
  method?: string;
  id?: RequestId;
  /** Set once the daemon may have acted on it. */
  delivered?: boolean;
  resent?: boolean;
}

/** Carries MCP between stdio and the daemon, and keeps the client's conversation alive across daemon restarts. */
export class Relay {
  private input?: Readable;
  private socket?: Socket;
  private connecting = false;
  private replies = 0;
  private startedDaemon = false;
  private inputEnded = false;
  private waiting: Outgoing[] = [];
  /** Requests that are not answered yet. A long-lived Map would leave garbage in V8's old space at every call. */
  private readonly pending: Outgoing[] = [];
  /** What a new daemon must be told to stand where the last one stood. */
  private handshake: Outgoing[] = [];
  private readonly subscriptions = new Map<unknown, Outgoing>();
  /** The client has already had the answers to replayed messages. */
  private repliesToDrop = 0;
  private acknowledgementsToDrop = 0;

  constructor(
    private readonly home: string,
    private readonly options: ConnectionOptions,
  ) {}

  start(): void {
    // The hello goes out first, so that the daemon reads it while stdin is being opened.
    void this.connect();
    const read = lineReader(LIMITS.messageBytes, {
      line: (line) => this.fromClient(line),
      oversized: (head, tail) => writeOutput(oversizedLine(head, tail)),
    });
    this.input = openInput(read).on('error', () => process.exit(0));
    this.input.on('end', () => {
      read(Buffer.from('\n'));
      this.inputEnded = true;
      if (this.replies > 0) this.endStart();
      this.exitIfDone();
      setTimeout(() => process.exit(0), FAREWELL_MS);
    });
  }

  private fromClient(bytes: Buffer): void {
    // The daemon can begin while the line is still being looked at here.
    const delivered = this.socket && this.deliver(this.socket, bytes);
    const line = bytes.toString();
    if (!line.trim()) return;
    const { id, method, params } = (parseJson(line) ?? {}) as Outgoing & { params?: { requestId?: RequestId } };
    const isRequest = typeof method === 'string' && isRequestId(id);
    const message: Outgoing = { line, method, id: isRequest ? id : undefined, delivered };
    if (method === 'notifications/cancelled') this.forget(params?.requestId);
    if (isRequest && method === 'subscriptions/listen') this.subscriptions.set(id, message);
    else if (isRequest) this.pending.push(message);
    if (this.socket) this.noteSent(message);
    else {
      this.waiting.push(message);
      if (method === undefined || id !== undefined) void this.connect();
    }
  }

  private noteSent(message: Outgoing): void {
    if (message.method === 'initialize') this.handshake = [message];
    if (message.method === 'notifications/initialized') this.handshake.push(message);
  }

  /** Whether the daemon may have the line. */
  private deliver(socket: Socket, line: string | Buffer): boolean {
    if (send(socket, line)) return true;
    // A write to a dead daemon fails at once, and then it is certain that nothing happened.
    if (socket.errored || socket.destroyed) return false;
    this.input?.pause();
    return true;
  }

  private fromDaemon(line: Buffer): void {
    if (this.repliesToDrop > 0 && replyId(line) === this.handshake[0]?.id) this.repliesToDrop--;
    else if (this.acknowledgementsToDrop > 0 && replyId(line) === undefined && line.includes(ACKNOWLEDGEMENT)) {
      this.acknowledgementsToDrop--;
    } else {
      writeOutput(line);
      const id = replyId(line);
      if (++this.replies === REPLIES_OF_A_START) this.endStart();
      if (id !== undefined) this.forget(id);
    }
  }

  private endStart(): void {
    announceWarm({ isTypical: !this.startedDaemon });
  }

  private async connect(): Promise<void> {
    if (this.connecting) return;
    this.connecting = true;
    try {
      this.attach(await connectOrStart(this.home, this.options));
    } catch (error) {
      const cause = toWireError(error);
      process.stderr.write(`skillgesture-shim: ${cause.message}\n`);
      for (const message of this.waiting.splice(0)) this.fail(message, cause);
    } finally {
      this.connecting = false;
    }
  }

  private attach({ socket, listen, started }: Connection): void {
    this.startedDaemon = started;
    this.socket = socket;
    listen((line) => this.fromDaemon(line));
    socket.on('drain', () => this.input?.resume()).on('close', () => this.detach());

    const waiting = new Set(this.waiting.splice(0));
    const handshake = this.handshake.filter((message) => !waiting.has(message));
    const subscriptions = [...this.subscriptions.values()].filter((message) => !waiting.has(message));
    this.repliesToDrop = handshake.filter((message) => message.id !== undefined).length;
    this.acknowledgementsToDrop = subscriptions.filter((message) => message.delivered).length;
    for (const message of [...handshake, ...subscriptions]) send(socket, message.line);
    for (const message of waiting) {
      message.delivered = this.deliver(socket, message.line);
      this.noteSent(message);
    }
  }

  private detach(): void {
    this.socket = undefined;
    this.input?.resume();
    for (const message of [...this.pending]) {
      // Only a tool call can write. Anything else is tried once more: a failed handshake would end the session.
      if (message.delivered && (message.method === 'tools/call' || message.resent)) this.fail(message, OUTCOME_UNKNOWN);
      else {
        message.resent ||= message.delivered;
        this.waiting.push(message);
      }
    }
    if (this.waiting.length > 0) void this.connect();
  }

  private fail({ id, method }: Outgoing, error: WireError): void {
    if (id === undefined) return;
    writeOutput(failureLine(id, method, error));
    this.forget(id);
  }

  private forget(id: RequestId | null | undefined): void {
    const at = this.pending.findIndex((request) => request.id === id);
    if (at >= 0) this.pending.splice(at, 1);
    else this.subscriptions.delete(id);
    this.exitIfDone();
  }

  private exitIfDone(): void {
    if (!this.inputEnded || this.pending.length > 0) return;
    // The daemon answers lines that are no requests, such as broken ones, before it closes its side.
    if (this.socket) this.socket.end().once('close', () => process.exit(0));
    else if (this.waiting.length === 0) process.exit(0);
  }
}
