import assert from 'node:assert/strict';
import { Agent as Connections, request } from 'node:http';

/** One kept-alive connection. `fetch` would add several times a bare server's whole time to every call. */
export class HttpClient {
  #connections = new Connections({ keepAlive: true, maxSockets: 1 });

  constructor(url, token, mcpPath = '/mcp') {
    const { hostname, port } = new URL(url);
    this.address = { hostname, port };
    this.mcpPath = mcpPath;
    this.authorization = `Bearer ${token}`;
  }

  /** Gives the body's `text` and `bytes`, and the `ms` until its last byte. */
  send(method, path, json, more = {}) {
    const body = json && JSON.stringify(json);
    const headers = { authorization: this.authorization, ...(body && { 'content-type': 'application/json' }), ...more };
    return new Promise((resolve, reject) => {
      const began = performance.now();
      request({ ...this.address, method, path, headers, agent: this.#connections }, (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk)).on('error', reject);
        response.on('end', () => {
          const ms = performance.now() - began;
          const bytes = Buffer.concat(chunks);
          if (response.statusCode < 300) resolve({ ms, bytes: bytes.length, text: bytes.toString() });
          else reject(new Error(`${method} ${path} gave ${response.statusCode}: ${bytes.toString().slice(0, 600)}`));
        });
      })
        .on('error', reject)
        .end(body);
    });
  }

  /** An MCP request of the 2026-07-28 revision, so that an `Agent` can use this in place of a shim. */
  async request(method, params) {
    const name = params.name ?? params.uri;
    const headers = {
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': params._meta['io.modelcontextprotocol/protocolVersion'],
      'mcp-method': method,
      ...(name && { 'mcp-name': name }),
    };
    const reply = await this.send('POST', this.mcpPath, { jsonrpc: '2.0', id: 1, method, params }, headers);
    const { result, error } = JSON.parse(/^data: (.*)/m.exec(reply.text)?.[1] ?? reply.text);
    assert(result, `${method}: ${error?.message}`);
    return { ...reply, result };
  }
}

const skillPath = (skill) => `/v1/skills/${encodeURIComponent(skill.ref)}`;

/** The skill calls of an `Agent`, over REST. */
export class RestClient extends HttpClient {
  async read(skill) {
    const reply = await this.send('GET', skillPath(skill));
    assert(reply.text.includes(skill.probe), `A read of ${skill.ref} gave other text`);
    return reply;
  }

  async list() {
    const reply = await this.send('GET', '/v1/skills');
    assert(reply.text.includes('"ref":"default/'), 'The list is empty');
    return reply;
  }

  async search(skill) {
    const reply = await this.send('GET', `/v1/search?query=${encodeURIComponent(skill.query)}`);
    assert(reply.text.includes(`"${skill.ref}"`), `A search did not find ${skill.ref}`);
    return reply;
  }

  async write(skill, markdown) {
    const body = markdown.slice(markdown.indexOf('\n---\n') + 5);
    const reply = await this.send('PUT', skillPath(skill), { body });
    assert(reply.text.includes(`"${skill.ref}"`), `A write to ${skill.ref} named another skill`);
    return reply;
  }
}
