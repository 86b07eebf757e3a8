import { fetchBytes, startBareHttp } from '../baselines/index.mjs';
import { aboutRoutes } from '../routes/about.mjs';
import { operationRoutes } from '../routes/operations.mjs';
import { serverRoutes } from '../routes/servers.mjs';
import { skillRoutes } from '../routes/skills.mjs';
import { Agent, ERAS } from '../support/agent.mjs';
import { HttpClient, RestClient } from '../support/http-client.mjs';
import { BURST, besideSameBytes, medians, throughput } from '../support/measure.mjs';
import { recordSteps } from '../support/steps.mjs';
import { flat } from '../support/targets.mjs';
import { enableHttp } from '../support/team.mjs';
import { Edits } from './writes.mjs';

const CLIENTS = 64;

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
  for (const routes of [skillRoutes, serverRoutes, aboutRoutes, operationRoutes]) {
    await recordSteps(bench, 'REST: ', rounds(24), routes(surfaces.REST[0], library), baseline);
  }
}
