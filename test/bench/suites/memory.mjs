import { idleBare, startStock } from '../baselines/index.mjs';
import { heapOf, memoryOf } from '../support/footprint.mjs';
import { linear } from '../support/targets.mjs';

const AGENTS = 8;
const SHIM_CALLS = 3000;
const CALLS_AN_AGENT = 50;

export async function memory({ library, record }) {
  const home = await library.home();
  const bare = idleBare();
  const first = await home.agent();
  const daemon = await home.daemonPid();
  await first.read(library.pick());
  record('Memory of the daemon, after one read', memoryOf(daemon), 'MB', { against: ['bare', memoryOf(bare.pid)] });

  const overBare = () => memoryOf(first.peer.pid) - memoryOf(bare.pid);
  record('Memory of a shim over bare, at start', overBare(), 'MB');
  for (let call = 0; call < SHIM_CALLS; call++) await first.read(library.pick());
  record('Memory of a shim over bare, after 3,000 calls', overBare(), 'MB', { atMost: 3 });
  bare.kill();

  const agents = [first, ...(await home.agents(AGENTS - 1))];
  for (const agent of agents) {
    await agent.list();
    for (let call = 0; call < CALLS_AN_AGENT; call++) {
      const skill = library.pick();
      await agent.search(skill);
      await agent.read(skill);
    }
  }
  const total = memoryOf(daemon, ...agents.map(({ peer }) => peer.pid));
  const name = `Memory of ${AGENTS} agents and the daemon, after searching`;
  record(name, total, 'MB', { atMost: linear(240, library.size) });
  record("The daemon's share of that", memoryOf(daemon), 'MB');
  record("The daemon's share, without mapped files", heapOf(daemon), 'MB');
  await Promise.all(agents.map((agent) => agent.close()));
  await home.stop();

  const stocks = await Promise.all(agents.map(() => startStock(library)));
  for (const stock of stocks) await stock.read(library.pick());
  record(name, total, 'MB', { against: ['stock', memoryOf(...stocks.map(({ peer }) => peer.pid))] });
}
