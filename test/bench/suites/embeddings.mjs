import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { runBare } from '../baselines/index.mjs';
import { memoryOf } from '../support/footprint.mjs';
import { medians, slowestDuring, until } from '../support/measure.mjs';
import { DIMENSIONS, generatedModel, translated } from '../support/model.mjs';
import { holding } from '../support/steps.mjs';
import { linear } from '../support/targets.mjs';
import { recordSearches } from './search.mjs';

/** Each look starts a process, which takes a core from the work that is being timed. */
const LOOK_EVERY_MS = 100;
const LONGEST_WAIT_MS = 1_200_000;

async function useModel(home) {
  const reply = await home.cli(['embeddings', 'use', generatedModel()]);
  assert.equal(reply.data.dimensions, DIMENSIONS);
  return reply;
}

const turnOff = async (home) => holding('by words alone', await home.command(['embeddings', 'off']));

/** From `embeddings use` until no skill lacks a vector, with none cached. */
async function embedLibrary(home) {
  rmSync(join(home.path, 'cache/search-vectors'), { force: true });
  const isEmbedded = async () => {
    const { search } = (await home.cli(['status'])).data.settings;
    assert.match(search, /^hybrid/);
    return !search.includes('still to embed') || delay(LOOK_EVERY_MS, false);
  };
  const { ms } = await useModel(home);
  return { ms: ms + (await until('the library to be embedded', isEmbedded, LONGEST_WAIT_MS)) };
}

export async function embeddings(bench) {
  const { library, rounds, record } = bench;
  const home = await library.home();
  const [agent, reader] = await home.agents(2);
  const daemon = await home.daemonPid();
  generatedModel();

  async function search(skill) {
    const reply = await agent.search(skill);
    assert.equal(reply.data.mode, 'hybrid');
    return reply;
  }
  async function checkVectors() {
    for (const skill of [library.skillAt(0), library.pick(), library.skillAt(library.size - 1)]) {
      const { found } = await search({ ...skill, query: translated(skill.description) });
      assert(found, `${skill.ref} was not found by its meaning`);
    }
  }

  for (let round = 0; round < rounds(200); round++) await agent.search(library.pick());
  const lexicalMemory = memoryOf(daemon);
  await reader.read(library.pick());
  const busy = await slowestDuring(
    () => embedLibrary(home),
    () => reader.read(library.pick()),
  );
  await checkVectors();
  record('Embedding the library, while an agent reads', busy.ms, 'ms');
  record('Slowest read while the library is embedded', busy.slowest, 'ms', { atMost: linear(50, library.size) });

  await recordSearches(bench, 'Search with a model, 20 words', rounds(400), search);
  record('Memory of the daemon with a model', memoryOf(daemon), 'MB', { against: ['no model', lexicalMemory] });

  await turnOff(home);
  const idle = await embedLibrary(home);
  await checkVectors();
  record('Embedding the library, with nothing else to do', idle.ms, 'ms');

  const ms = await medians(rounds(5), { bare: runBare, off: () => turnOff(home), use: () => useModel(home) });
  record('CLI: embeddings use', ms.use, 'ms', { against: ['bare', ms.bare] });
  record('CLI: embeddings off', ms.off, 'ms', { against: ['bare', ms.bare] });

  await home.stop();
  await agent.read(library.pick());
  record('First search with a model after a restart', (await search(library.pick())).ms, 'ms');
}
