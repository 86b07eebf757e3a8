import {
  Client,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { messageOf } from '../../protocol/errors.ts';
import { splitReferences } from '../../protocol/references.ts';
import type { JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import { explainFailure, type Target } from './check-failure.ts';

const KEPT_STDERR_CHARS = 65_536;
const SHOWN_ERROR_CHARS = 400;
const SHORTEST_HIDDEN_VALUE = 4;
/** How a server that speaks only revision 2026-07-28 refuses `initialize`. */
const REFUSED_HANDSHAKE = /-32022|-32601|unsupported protocol version|method not found/i;

export interface CheckResult {
  name: string;
  status: 'connected' | 'failed' | 'pending' | 'disabled';
  tools?: string[];
  error?: string;
}

/** Connects to one server as a client would, with this process's variables, and lists its tools. */
export class ServerCheck {
  private readonly entry: Omit<ServerEntry, 'transport'> & { type?: string };
  /** A server may echo what it was given, so these are taken out of all that it says. */
  private readonly hidden: Set<string>;
  private stderr = '';
  private target: Target = {};

  constructor(
    private readonly name: string,
    entry: JsonObject,
    secrets: string[],
    private readonly timeoutSeconds: number,
  ) {
    this.entry = entry;
    this.hidden = new Set(secrets);
  }

  async run(): Promise<CheckResult> {
    const { name } = this;
    try {
      const tools = await this.listTools('legacy').catch((error) => {
        if (!REFUSED_HANDSHAKE.test(`${error?.code} ${messageOf(error)}`)) throw error;
        return this.listTools('auto');
      });
      return { name, status: 'connected', tools: tools.map((tool) => this.scrub(tool)) };
    } catch (error) {
      const said = this.scrub(this.stderr).trim().slice(-SHOWN_ERROR_CHARS);
      const message = this.scrub(explainFailure(error, this.target, this.timeoutSeconds)).slice(0, SHOWN_ERROR_CHARS);
      return { name, status: 'failed', error: said ? `${message} It wrote: ${said}` : message };
    }
  }

  private async listTools(mode: 'legacy' | 'auto'): Promise<string[]> {
    const transport = this.transport();
    const client = new Client({ name: 'skillgesture-check', version: '1' }, { versionNegotiation: { mode } });
    const timeout = this.timeoutSeconds * 1000;
    let timer: NodeJS.Timeout | undefined;
    const expired = new Promise<never>((_resolve, reject) => {
      timer = setTimeout(() => reject(new Error('timed out')), timeout);
    });
    const list = async (): Promise<string[]> => {
      await client.connect(transport, { timeout });
      if (!client.getServerCapabilities()?.tools) return [];
      return (await client.listTools(undefined, { timeout })).tools.map((tool) => tool.name);
    };
    try {
      return await Promise.race([list(), expired]);
    } finally {
      clearTimeout(timer);
      await transport.close();
    }
  }

  private transport(): Transport {
    const { type, command, args = [], env = {}, cwd, url = '', headers = {} } = this.entry;
    const expandAll = (map: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(map).map(([key, value]) => [key, this.expand(value)]));
    if (command === undefined) {
      const Remote = type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
      const address = new URL(this.expand(url));
      const login = decodeURIComponent(`${address.username}:${address.password}`);
      const basic = login === ':' ? undefined : Buffer.from(login).toString('base64');
      if (basic) this.hidden.add(basic);
      Object.assign(address, { username: '', password: '' });
      this.target = { host: address.host };
      return new Remote(address, {
        requestInit: { headers: { ...(basic && { Authorization: `Basic ${basic}` }), ...expandAll(headers) } },
      });
    }
    const target = { command: this.expand(command), cwd: cwd && this.expand(cwd) };
    this.target = target;
    const transport = new StdioClientTransport({
      ...target,
      args: args.map((argument) => this.expand(argument)),
      env: { ...(process.env as Record<string, string>), ...expandAll(env) },
      stderr: 'pipe',
    });
    transport.stderr?.on('data', (chunk) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR_CHARS);
    });
    return transport;
  }

  private expand(text: string): string {
    const parts = splitReferences(text).map((part) => {
      if (typeof part === 'string') return part;
      if (part.source === '${workspaceFolder}') return process.cwd();
      if (!part.name) throw new Error(`Only its own client can fill in ${part.source}`);
      const value = process.env[part.name];
      if (!value && part.fallback !== undefined) return this.expand(part.fallback);
      if (value === undefined) throw new Error(`The variable ${part.name} is not set. Export it, and check again`);
      if (part.name !== 'HOME') this.hidden.add(value);
      return value;
    });
    return parts.join('');
  }

  private scrub(text: string): string {
    return [...this.hidden]
      .filter((value) => value.length >= SHORTEST_HIDDEN_VALUE)
      .flatMap((value) => [value, encodeURIComponent(value), JSON.stringify(value).slice(1, -1)])
      .sort((a, b) => b.length - a.length)
      .reduce((clean, value) => clean.replaceAll(value, '***'), text);
  }
}
