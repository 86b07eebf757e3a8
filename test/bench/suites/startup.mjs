import assert from 'node:assert/strict';
import { runBare, startPipe, startStock } from '../baselines/index.mjs';
import { ERAS } from '../support/agent.mjs';
import { libraryOf } from '../support/library.mjs';
import { medians } from '../support/measure.mjs';
import { flat, linear } from '../support/targets.mjs';

const SMALL_SIZE = 100;

/** From starting the process to the first skill's arrival, the handshake included. */
export async function firstResult(connect, skill) {
  const agent = await connect();
  const { at } = await agent.read(skill);
  await agent.close();
  return at - agent.peer.startedAt;
}

async function coldStart(home, library) {
  const ms = await firstResult(() => home.agent(), library.pick());
  await home.stop();
  return ms;
}

async function status(home) {
  const reply = await home.command(['status']);
  assert.match(reply.stdout, /Running/);
  return reply;
}

export async function startup({ library, rounds, record }) {
  const { size } = library;
  const home = await library.home();
  const small = size > SMALL_SIZE && libraryOf(SMALL_SIZE);
  const smallHome = small && (await small.home());

  const cold = await medians(rounds(9), {
    bare: runBare,
    product: () => coldStart(home, library),
    ...(small && { small: () => coldStart(smallHome, small) }),
  });
  const coldName = 'Start to first result, daemon not running';
  record(coldName, cold.product, 'ms', { against: ['bare', cold.bare], atMost: linear(7, size) });
  if (small) record(coldName, cold.product, 'ms', { against: ['100 skills', cold.small], atMost: linear(1.2, size) });

  await home.cli(['start']);
  const warm = await medians(rounds(160), {
    bare: runBare,
    ...Object.fromEntries(
      Object.values(ERAS).map((era) => [era, () => firstResult(() => home.agent({ era }), library.pick())]),
    ),
    pipe: () => firstResult(() => startPipe(home), library.pick()),
    status: () => status(home),
  });
  const against = ['bare', warm.bare];
  for (const era of Object.values(ERAS)) {
    record(`Start to first result, MCP ${era}`, warm[era], 'ms', { against, atMost: flat(1.25, size) });
  }
  record('CLI status', warm.status, 'ms', { against, atMost: linear(2, size) });

  record('Start to first result, with the pipe for a shim', warm.pipe, 'ms', { against });

  const { product, stock } = await medians(3, {
    product: () => firstResult(() => home.agent(), library.pick()),
    stock: () => firstResult(() => startStock(library), library.pick()),
  });
  record('Start to first result', product, 'ms', { against: ['stock', stock] });
}
