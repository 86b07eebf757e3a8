import assert from 'node:assert/strict';
import { startBareHttp } from '../baselines/index.mjs';
import { Agent, ERAS } from '../support/agent.mjs';
import { HttpClient, RestClient, skillPath } from '../support/http-client.mjs';
import { BURST, besideSameBytes, medians, throughput } from '../support/measure.mjs';
import { serverEntry } from '../support/servers.mjs';
import { holding, recordSteps } from '../support/steps.mjs';
import { flat } from '../support/targets.mjs';
import { enableHttp } from '../support/team.mjs';
import { Edits } from './writes.mjs';

const CLIENTS = 64;

async function fetchBytes(client, bytes) {
  const reply = await client.send('GET', `/${bytes}`);
  assert.equal(reply.bytes, bytes);
  return reply;
}

/** One round of the routes that the timed four leave out. Each round works on a skill and a server of its own. */
function otherRoutes(client, library) {
  const skill = (round) => skillPath({ ref: `default/routed-${round}` });
  const server = (round) => `/v1/mcp-servers/routed-${round}`;
  const file = { content_b64: Buffer.from('Notes.').toString('base64') };
  const route = (verb, path, expected, body) => async (round) =>
    holding(expected, await client.send(verb, path.call ? path(round) : path, body?.(round)));
  const under = (rest) => (round) => skill(round) + rest;
  return {
    'create a skill': route('POST', '/v1/skills', 'routed-', (round) => {
      const { description, text } = library.pick();
      return { name: `routed-${round}`, description, body: text().split('\n---\n')[1] };
    }),
    'resolve a name': route('POST', '/v1/skills/resolve', 'candidates', (round) => ({ name: `routed-${round}` })),
    'get a manifest': route('GET', under('/manifest'), 'This ends'),
    'put a file': route('PUT', under('/files/notes.md'), 'routed-', () => file),
    'get a file': route('GET', under('/files/notes.md'), 'Notes.'),
    'list files': route('GET', under('/files'), 'notes.md'),
    'get a bundle': route('GET', under('/bundle?format=ndjson'), 'notes.md'),
    'list revisions': route('GET', under('/revisions'), 'notes.md'),
    'delete a skill': route('POST', under('/delete'), '"deleted":true', () => ({})),
    'restore a skill': route('POST', under('/restore'), 'restoredFrom', () => ({})),
    'import a server': route('POST', '/v1/mcp-servers/import', '"imported":1', (round) => ({
      mcpServers: { [`routed-${round}`]: serverEntry(`routed-${round}`) },
    })),
    'list servers': route('GET', '/v1/mcp-servers', 'routed-'),
    'get a server': route('GET', server, 'API_KEY'),
    'export servers': route('GET', '/v1/mcp-servers/export', 'mcpServers'),
  };
}

export async function http(bench) {
  const { library, rounds, sliceMs, record } = bench;
  const { url, token } = await enableHttp(await library.home());
  const bareUrl = await startBareHttp();
  const many = (make) => Array.from({ length: CLIENTS }, make);
  const bare = many(() => new HttpClient(bareUrl, token));
  const surfaces = {
    REST: many(() => new RestClient(url, token)),
    '/mcp': many(() => new Agent(new HttpClient(url, token), ERAS.modern)),
  };
  const edits = new Edits(library, CLIENTS);
  const operations = [
    ['read', 1500, (client) => client.read(library.pick())],
    ['list', 100, (client) => client.list()],
    ['search', 200, (client) => client.search(library.pick())],
    ['write', 60, (client, index) => edits.make(index, (skill, text) => client.write(skill, text))],
  ];

  for (const [operation, count, call] of operations) {
    for (const [surface, clients] of Object.entries(surfaces)) {
      const name = `${surface} ${operation}`;
      const limit = name === 'REST read' ? flat(2, library.size) : undefined;
      const contenders = besideSameBytes(
        (bytes) => fetchBytes(bare[0], bytes),
        () => call(clients[0], 0),
      );
      const alone = await medians(rounds(count), contenders, BURST);
      const { bytes } = await call(clients[0], 0);
      record(`${name}, 1 client`, alone.product, 'ms', { against: ['node:http', alone.baseline], atMost: limit });
      const rate = await medians(rounds(3), {
        product: () => throughput(clients, sliceMs / 2, call),
        bare: () => throughput(bare, sliceMs / 4, (client) => fetchBytes(client, bytes)),
      });
      const target = { against: ['node:http', rate.bare], atLeast: limit && 1 / limit };
      record(`${name}, ${CLIENTS} clients`, rate.product, '/s', target);
    }
  }
  await edits.verify(surfaces.REST[0]);

  const baseline = ['node:http', (reply) => fetchBytes(bare[0], reply.bytes)];
  await recordSteps(bench, 'REST: ', rounds(24), otherRoutes(surfaces.REST[0], library), baseline);
}
