import type { Socket } from 'node:net';
import { LIMITS } from '../../protocol/limits.ts';
import { lineReader } from '../../protocol/lines.ts';
import { isObject } from '../../protocol/objects.ts';
import { isRequestId, oversizedLine, parseJson, type RequestId, RPC_CODES, replyLine } from '../../protocol/replies.ts';
import { send } from '../../protocol/socket.ts';

/** Reading pauses beyond this, so a client that floods the daemon or never reads its replies holds up only itself. */
const MAX_UNANSWERED = 64;
const WELL_FORMED = 'send one JSON-RPC 2.0 object a line, with an id, a method, and params that are an object';

export interface Message {
  jsonrpc: '2.0';
  id?: RequestId;
  method?: string;
  params?: Record<string, unknown>;
}

/** JSON-RPC lines over a socket. A line that is no message is answered with an error, and the connection goes on. */
export class Wire {
  /** A long-lived Set would leave garbage in V8's old space at every call. */
  private readonly unanswered: unknown[] = [];
  private readonly backlog: string[] = [];
  private onMessage: (message: Message) => void = () => {};
  private inputEnded = false;
  private pumping = false;

  constructor(private readonly socket: Socket) {}

  listen(onMessage: (message: Message) => void): void {
    this.onMessage = onMessage;
    const read = lineReader(LIMITS.messageBytes, {
      line: (line) => this.backlog.push(line.toString()),
      oversized: (head, tail) => this.write(oversizedLine(head, tail)),
    });
    const onEnd = (): void => {
      this.inputEnded = true;
      this.pump();
    };
    this.socket.on('data', (chunk: Buffer) => {
      read(chunk);
      this.pump();
    });
    this.socket.on('drain', () => this.pump()).on('end', onEnd);
    if (this.socket.readableEnded) onEnd();
    this.socket.resume();
  }

  reply(id: RequestId | null, outcome: { result: unknown } | { error: unknown }): void {
    this.sendReply(id, replyLine(id, outcome));
  }

  sendReply(id: RequestId | null, line: string | Buffer): void {
    this.write(line);
    this.forget(id);
    this.pump();
  }

  refuse(id: RequestId | null, why = WELL_FORMED): void {
    this.reply(id, { error: { code: RPC_CODES.invalidRequest, message: `Invalid request: ${why}.` } });
  }

  notify(message: object): void {
    // A notice is only a hint, and must not pile up for a client that does not read.
    if (!this.socket.writableNeedDrain) this.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  }

  close(): void {
    this.socket.destroySoon();
  }

  private forget(id: unknown): void {
    const at = this.unanswered.indexOf(id);
    if (at >= 0) this.unanswered.splice(at, 1);
  }

  private write(line: string | Buffer): void {
    if (this.socket.writable) send(this.socket, line);
  }

  private pump(): void {
    if (this.pumping) return;
    this.pumping = true;
    while (this.unanswered.length < MAX_UNANSWERED && !this.socket.writableNeedDrain) {
      const line = this.backlog.shift();
      if (!line) break;
      this.receive(line);
    }
    this.pumping = false;
    if (this.backlog.length > 0 || this.socket.writableNeedDrain) this.socket.pause();
    else if (this.inputEnded && this.unanswered.length === 0) this.close();
    else if (this.socket.isPaused()) this.socket.resume();
  }

  private receive(text: string): void {
    const parsed = parseJson(text);
    if (isMessage(parsed)) {
      const { id, method, params } = parsed;
      if (method === 'notifications/cancelled') this.forget(params?.requestId);
      // A subscription is answered only when it ends.
      if (id !== undefined && method && method !== 'subscriptions/listen') this.unanswered.push(id);
      this.deliver(parsed);
    } else if (parsed !== undefined) {
      const { id } = (parsed ?? {}) as Message;
      this.refuse(isRequestId(id) ? id : null);
    } else if (text.trim()) {
      this.reply(null, { error: { code: RPC_CODES.parseError, message: 'Parse error: the line is not JSON.' } });
    }
  }

  /** JSON can be nested deeper than the stack, and one client's message must not stop the daemon for all. */
  private deliver(message: Message): void {
    try {
      this.onMessage(message);
    } catch (error) {
      if (!(error instanceof RangeError && error.message.includes('call stack'))) throw error;
      if (message.id !== undefined) this.refuse(message.id, 'it is nested too deeply');
    }
  }
}

function isMessage(value: unknown): value is Message {
  if (!isObject(value) || value.jsonrpc !== '2.0' || !(value.id === undefined || isRequestId(value.id))) return false;
  if (value.method === undefined) return 'result' in value || 'error' in value;
  return typeof value.method === 'string' && (value.params === undefined || isObject(value.params));
}
