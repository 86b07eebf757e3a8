import assert from 'node:assert/strict';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { copyFolder } from '../baselines/index.mjs';
import { Home } from '../support/home.mjs';
import { medians, slowestDuring } from '../support/measure.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { linear } from '../support/targets.mjs';

export async function sync({ library, rounds, record }) {
  const { size } = library;
  const folder = join(library.folder, 'default');
  const slowest = { 'a push': 0, materialize: 0, 'a sync with nothing to do': 0 };

  async function whileReading(work, agent, pick, command) {
    await agent.read(pick());
    const outcome = await slowestDuring(command, () => agent.read(pick()));
    slowest[work] = Math.max(slowest[work], outcome.slowest);
    return outcome;
  }

  async function pushToNewHome() {
    const fresh = new Home();
    const { reader, resident } = await library.readerIn(fresh);
    const push = () => fresh.cli(['skills', 'push', folder, '--scope', 'global']);
    const { ms, data } = await whileReading('a push', reader, () => resident, push);
    assert.equal(data.changes.length, size);
    await reader.read(library.pick());
    await reader.close();
    await fresh.stop();
    return ms;
  }

  const home = await library.home();
  const agent = await home.agent();
  const pick = () => library.pick();

  async function materialize() {
    const out = suiteFolder('materialized');
    const { ms } = await whileReading('materialize', agent, pick, () => home.cli(['skills', 'materialize', out]));
    assert.equal(readdirSync(out).filter((name) => !name.startsWith('.')).length, size);
    const skill = pick();
    assert.equal(readFileSync(join(out, skill.name, 'SKILL.md'), 'utf8'), skill.text());
    return ms;
  }

  async function idleSync() {
    const command = () => home.cli(['skills', 'sync', folder, '--scope', 'global', '--auto-push', '--auto-pull']);
    const { ms, data } = await whileReading('a sync with nothing to do', agent, pick, command);
    assert.deepEqual([data.unchanged, data.changes], [size, []]);
    return ms;
  }

  const ms = await medians(rounds(3), { copy: () => copyFolder(folder), push: pushToNewHome, materialize, idleSync });
  const against = ['cp -r', ms.copy];
  record('Push of the whole library', ms.push, 'ms', { against, atMost: 5 });
  record('CLI: skills materialize, the whole library', ms.materialize, 'ms', { against });
  record('Sync with nothing to do', ms.idleSync, 'ms', { against, atMost: 1 });
  for (const [work, longest] of Object.entries(slowest)) {
    record(`Slowest read during ${work}`, longest, 'ms', { atMost: linear(50, size) });
  }
}
