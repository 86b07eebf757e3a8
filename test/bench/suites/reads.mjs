import { startRelay, startStock } from '../baselines/index.mjs';
import { ERAS } from '../support/agent.mjs';
import { medians } from '../support/measure.mjs';
import { flat, linear } from '../support/targets.mjs';

const CONTEXT_BYTES = { cc: 7000, lean: 3000, full: undefined };

/** Two contenders: `product` makes the call, and `relay` then carries a reply of the same size. */
export function besideRelay(relay, call) {
  let last;
  return { product: async (round) => (last = await call(round)), relay: () => relay(last.bytes) };
}

export async function reads({ library, rounds, record }) {
  const { size } = library;
  const home = await library.home();
  const relay = await startRelay();

  for (const era of Object.values(ERAS)) {
    const agent = await home.agent({ era });
    const stock = await startStock(library, era);
    let skill;
    const read = await medians(rounds(4000), {
      ...besideRelay(relay, () => {
        skill = library.pick();
        return agent.read(skill);
      }),
      stock: () => stock.read(skill),
    });
    const name = `Read a skill, MCP ${era}`;
    record(name, read.product, 'ms', { against: ['relay', read.relay], atMost: flat(2, size) });
    record(name, read.product, 'ms', { against: ['stock', read.stock], atMost: flat(1, size) });
    await stock.close();

    for (const view of ['tree', 'list']) {
      const page = await medians(
        rounds(400),
        besideRelay(relay, () => agent[view]()),
      );
      const target = { against: ['relay', page.relay], atMost: linear(10, size) };
      record(`First page of the ${view}, MCP ${era}`, page.product, 'ms', target);
    }
  }

  for (const [profile, atMost] of Object.entries(CONTEXT_BYTES)) {
    const agent = await home.agent({ args: ['--profile', profile] });
    const { tools } = (await agent.request('tools/list')).result;
    const bytes = Buffer.byteLength(JSON.stringify(tools) + agent.instructions);
    record(`Tool list and instructions, ${profile} profile`, bytes, 'bytes', { atMost });
  }
}
