import { startRelay, startStock } from '../baselines/index.mjs';
import { ERAS } from '../support/agent.mjs';
import { BURST, besideSameBytes, medians } from '../support/measure.mjs';
import { flat, linear } from '../support/targets.mjs';

const CONTEXT_BYTES = { cc: 7000, lean: 3000, full: undefined };

export async function reads({ library, rounds, record }) {
  const { size } = library;
  const home = await library.home();
  const relay = await startRelay();

  for (const era of Object.values(ERAS)) {
    const agent = await home.agent({ era });
    const stock = await startStock(library, era);
    const skills = [];
    function readAnother(round) {
      skills[round] = library.pick();
      return agent.read(skills[round]);
    }
    const contenders = { ...besideSameBytes(relay, readAnother), stock: (round) => stock.read(skills[round]) };
    const read = await medians(rounds(4000), contenders, BURST);
    const name = `Read a skill, MCP ${era}`;
    record(name, read.product, 'ms', { against: ['relay', read.baseline], atMost: flat(2, size) });
    record(name, read.product, 'ms', { against: ['stock', read.stock], atMost: flat(1, size) });
    record(`${name}, by the relay alone`, read.baseline, 'ms', { against: ['stock', read.stock] });
    await stock.close();

    for (const view of ['tree', 'list']) {
      const page = await medians(
        rounds(400),
        besideSameBytes(relay, () => agent[view]()),
        BURST,
      );
      const target = { against: ['relay', page.baseline], atMost: linear(10, size) };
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
