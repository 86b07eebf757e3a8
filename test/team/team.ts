import { readFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { Client as ModernClient, StreamableHTTPClientTransport as ModernTransport } from '@modelcontextprotocol/client';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { onTestFinished } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

export const WORKSPACE = 'ws-platform';
export const base64 = (text) => Buffer.from(text).toString('base64');

/** One request, with any headers: `fetch` would not send a Host of our choosing. */
export function send(url, verb, path, { token, body, headers = {} } = {}) {
  return new Promise((resolve, reject) => {
    const all = { ...(token && { authorization: `Bearer ${token}` }), ...headers };
    const outgoing = request(url, { path, method: verb, headers: all, agent: false }, async (response) => {
      const bytes = Buffer.concat(await response.toArray());
      const isJson = response.headers['content-type']?.startsWith('application/json') && bytes.length > 0;
      const text = bytes.toString();
      resolve({
        status: response.statusCode,
        headers: response.headers,
        bytes,
        text,
        json: isJson && JSON.parse(text),
      });
    });
    outgoing.on('error', reject).end(typeof body === 'string' || Buffer.isBuffer(body) ? body : JSON.stringify(body));
  });
}

/** A daemon that serves HTTP on a free loopback port. */
export async function teamServer(enableArgs = [], box = sandbox()) {
  const { url, listen } = await box.cli(['http', 'enable', '--listen', '127.0.0.1:0', ...enableArgs]);

  async function member(user, role = 'write', workspaces = [WORKSPACE], more = []) {
    const places = workspaces.flatMap((workspace) => ['--workspace', workspace]);
    const { token, id } = await box.cli(['token', 'create', '--user', user, '--role', role, ...places, ...more]);
    const verb = (name) => (path, body, headers) => send(url, name, path, { token, body, headers });

    async function agent(era = 'modern', query = '') {
      const info = { name: 'test-agent', version: '1.0.0' };
      const [client, Transport] =
        era === 'modern'
          ? [new ModernClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } }), ModernTransport]
          : [new LegacyClient(info), LegacyTransport];
      onTestFinished(() => client.close());
      const requestInit = { headers: { authorization: `Bearer ${token}` } };
      await client.connect(new Transport(new URL(`${url}/mcp${query}`), { requestInit }));
      const call = async (name, input = {}) =>
        JSON.parse((await client.callTool({ name, arguments: input })).content[0].text);
      return { client, call };
    }

    /** Another machine: a home of its own that knows this server as `team`. */
    async function laptop() {
      const own = sandbox();
      await own.cli(['remote', 'add', 'team', url], { input: `${token}\n` });
      return own;
    }

    const get = (path, headers) => verb('GET')(path, undefined, headers);
    const remove = (path, headers) => verb('DELETE')(path, undefined, headers);
    return { token, id, get, remove, post: verb('POST'), put: verb('PUT'), agent, laptop };
  }

  const logText = () => readFileSync(join(box.home, 'logs/daemon.log'), 'utf8');
  const logged = (message) =>
    logText()
      .split('\n')
      .filter((line) => line.endsWith(`"msg":"${message}"}`))
      .map((line) => JSON.parse(line));
  return { ...box, url, listen, member, logText, logged };
}
