import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { startMiniSearch, startRelay } from '../baselines/index.mjs';
import { memoryOf } from '../support/footprint.mjs';
import {
  BURST,
  besideSameBytes,
  mean,
  median,
  medians,
  percentile,
  samples,
  slowestDuring,
} from '../support/measure.mjs';
import { linear, TARGET_SIZE } from '../support/targets.mjs';

/** A query is made of one skill's own words, so a search that seldom finds that skill is not worth timing. */
const FOUND_SHARE = 0.9;

async function buildIndex(home, library) {
  rmSync(home.searchIndex);
  const [searcher, reader] = await home.agents(2);
  await reader.read(library.pick());
  const build = await slowestDuring(
    () => searcher.search(library.pick()),
    () => reader.read(library.pick()),
  );
  await home.settle();
  await home.stop();
  return build;
}

/** Times `searchFor` beside the relay, for another skill in each round. */
export async function recordSearches({ library, record }, name, rounds, searchFor) {
  const { size } = library;
  const found = [];
  const searchOnce = async () => {
    const reply = await searchFor(library.pick());
    found.push(reply.found);
    return reply;
  };
  const { product, baseline } = await samples(rounds, besideSameBytes(await startRelay(), searchOnce), BURST);
  assert(mean(found) >= FOUND_SHARE, `Only ${mean(found) * 100}% of the searches found their skill`);
  record(name, median(product), 'ms', { against: ['relay', median(baseline)], atMost: linear(10, size) });
  record(`${name}, 95th percentile`, percentile(product, 0.95), 'ms', { atMost: linear(5, size) });
}

export async function search(bench) {
  const { library, rounds, record } = bench;
  const { size } = library;
  const home = await library.home();
  const build = await buildIndex(home, library);
  record('Slowest read during an index build', build.slowest, 'ms', { atMost: linear(50, size) });

  const agent = await home.agent();
  const daemon = await home.daemonPid();
  await agent.read(library.pick());
  const memoryBefore = memoryOf(daemon);
  record('First search after a restart', (await agent.search(library.pick())).ms, 'ms');

  const name = 'Search, 20 words';
  await recordSearches(bench, name, rounds(1600), (skill) => agent.search(skill));
  const memory = memoryOf(daemon);
  record('Memory that searching adds to the daemon', memory - memoryBefore, 'MB');

  // Past this size MiniSearch outgrows Node's heap.
  if (size <= TARGET_SIZE) {
    const mini = await startMiniSearch(library, ['name', 'description', 'body']);
    record('Index build', build.ms, 'ms', { against: ['MiniSearch', mini.buildMs] });
    record('Memory of the daemon with its index', memory, 'MB', { against: ['MiniSearch', memoryOf(mini.peer.pid)] });
    const pair = await medians(rounds(24), {
      product: () => agent.search(library.pick()),
      async mini() {
        const reply = await mini.search(library.pick().query);
        assert(reply.result.length > 0, 'MiniSearch found nothing');
        return reply;
      },
    });
    record(name, pair.product, 'ms', { against: ['MiniSearch', pair.mini] });
  } else record('Index build', build.ms, 'ms');

  const { afterWrite } = await medians(rounds(40), {
    async afterWrite(round) {
      const skill = library.pick();
      const query = `zyzzyva${round}`;
      await agent.write(skill, `${skill.text()}\n${query}\n`);
      const reply = await agent.search({ ...skill, query });
      assert(reply.found, 'A search missed a write that had been acknowledged');
      return reply;
    },
  });
  record('Search right after a write', afterWrite, 'ms');
}
