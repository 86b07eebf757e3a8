import { StringDecoder } from 'node:string_decoder';
import { start } from './scratch.mjs';

const REPLY_TIMEOUT_MS = 600_000;

/**
 * A child that speaks JSON-RPC in lines on stdio. An SDK client would add more time to each call than the relay
 * baseline takes in all, and so flatter every ratio.
 */
export class Peer {
  #pending = new Map();
  #lastId = 0;
  #failure;

  constructor(command, args, options) {
    this.startedAt = performance.now();
    this.child = start(command, args, options);
    this.pid = this.child.pid;
    let partial = '';
    let stderr = '';
    const decoder = new StringDecoder();
    this.child.stdout.on('data', (chunk) => {
      const at = performance.now();
      const lines = decoder.write(chunk).split('\n');
      lines[0] = partial + lines[0];
      partial = lines.pop();
      for (const line of lines) this.#receive(line, at);
    });
    this.child.stderr.on('data', (chunk) => (stderr = (stderr + chunk).slice(-600)));
    const watchdog = setInterval(() => this.#failIfStuck(), REPLY_TIMEOUT_MS / 10).unref();
    this.closed = new Promise((resolve) => this.child.once('close', resolve)).then(() => {
      clearInterval(watchdog);
      this.#fail(new Error(`${args[0]} ended before it answered. ${stderr.trim()}`));
    });
  }

  /** Gives the `result`, its `bytes`, when it arrived (`at`), and the `ms` since the request, decoding and parsing left out. */
  request(method, params) {
    if (this.#failure) return Promise.reject(this.#failure);
    const id = ++this.#lastId;
    const line = `${JSON.stringify({ jsonrpc: '2.0', id, method, params })}\n`;
    return new Promise((resolve, reject) => {
      this.#pending.set(id, { method, resolve, reject, sentAt: performance.now() });
      this.child.stdin.write(line);
    });
  }

  notify(method) {
    this.child.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', method })}\n`);
  }

  close() {
    this.child.stdin.end();
    return this.closed;
  }

  #receive(line, at) {
    // rulesync prints a banner among its messages.
    if (!line.startsWith('{')) return;
    const { id, result, error } = JSON.parse(line);
    const request = this.#pending.get(id);
    if (!request) return;
    this.#pending.delete(id);
    if (error) request.reject(new Error(`${request.method}: ${error.message}`));
    else request.resolve({ result, bytes: Buffer.byteLength(line), at, ms: at - request.sentAt });
  }

  #failIfStuck() {
    const [oldest] = this.#pending.values();
    if (performance.now() - oldest?.sentAt > REPLY_TIMEOUT_MS) this.#fail(new Error(`${oldest.method} got no reply`));
  }

  #fail(error) {
    this.#failure = error;
    for (const { reject } of this.#pending.values()) reject(error);
    this.#pending.clear();
  }
}
