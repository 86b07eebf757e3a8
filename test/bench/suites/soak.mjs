import assert from 'node:assert/strict';
import { setTimeout as delay } from 'node:timers/promises';
import { descriptorsOf, heapOf, isRunning } from '../support/footprint.mjs';
import { median, percentile, until } from '../support/measure.mjs';

const FULL = { seconds: 300, agents: 64, kills: 20 };
const QUICK = { seconds: 8, agents: 8, kills: 2 };
const SAMPLES = 40;
/** A heap swings by this much between collections, with nothing leaking. */
const FLAT_MEMORY = 1.2;

/** One agent's calls. It alone edits its skill, so it knows what that must hold. */
class Worker {
  #sent = 0;
  #acknowledged = { edit: 0, version: 0 };

  constructor(agent, library, tally) {
    Object.assign(this, { agent, library, tally, skill: library.pick() });
  }

  async run(isOver) {
    for (let turn = 0; !isOver(); turn++) {
      try {
        await this.#call(turn % 10);
        this.tally.calls++;
      } catch (error) {
        if (error.code !== 'OUTCOME_UNKNOWN') this.tally.errors.push(error.message);
      }
    }
  }

  /** A write whose outcome was unknown may have landed, so a later edit is as good as the acknowledged one. */
  async check() {
    const { markdown } = (await this.agent.read(this.skill)).data;
    if (Number(/This is edit (\d+)/.exec(markdown)?.[1] ?? 0) < this.#acknowledged.edit) this.tally.lost++;
  }

  #call(turn) {
    if (turn === 0) return this.check();
    if (turn === 1) return this.#write();
    return turn < 4 ? this.agent.search(this.library.pick()) : this.agent.read(this.library.pick());
  }

  async #write() {
    const edit = ++this.#sent;
    const { version } = (await this.agent.write(this.skill, `${this.skill.text()}\nThis is edit ${edit}.\n`)).data
      .skill;
    // Only a store that forgot a version gives its number out again.
    if (version <= this.#acknowledged.version) this.tally.lost++;
    this.#acknowledged = { edit, version };
    this.tally.writes++;
  }
}

/** Gives the time from each kill to the next answer. */
async function killRepeatedly(home, library, kills, ms) {
  const witness = await home.agent();
  const began = performance.now();
  const outages = [];
  for (let kill = 1; kill <= kills; kill++) {
    await delay(Math.max(0, began + (ms * kill) / kills - performance.now()));
    const pid = await home.daemonPid();
    process.kill(pid, 'SIGKILL');
    const dying = await until('the daemon to die', () => !isRunning(pid));
    const answers = () =>
      witness.read(library.pick()).catch((error) => assert.equal(error.code, 'OUTCOME_UNKNOWN', error.message));
    outages.push(dying + (await until('a new daemon', answers)));
  }
  return outages;
}

async function sampleFootprints(daemon, shims, ms) {
  const sum = (measure) => shims.reduce((total, pid) => total + measure(pid), 0);
  const taken = [];
  while (taken.length < SAMPLES) {
    await delay(ms / SAMPLES);
    taken.push({
      'Memory of the daemon': heapOf(daemon),
      'Memory of the shims': sum(heapOf),
      'Descriptors of the daemon': descriptorsOf(daemon),
      'Descriptors of the shims': sum(descriptorsOf),
    });
  }
  return taken;
}

/** The kills fill the first half. One daemon lives through the second, since a fresh process hides any leak. */
export async function soak({ library, options, record }) {
  const preset = options.quick ? QUICK : FULL;
  const { soakSeconds: seconds = preset.seconds, soakAgents: count = preset.agents } = options;
  const kills = options.soakKills ?? preset.kills;
  assert(count <= library.size, 'Each agent needs a skill of its own');
  const home = await library.home();
  const agents = await home.agents(count);
  const shims = agents.map(({ peer }) => peer.pid);
  const tally = { calls: 0, writes: 0, lost: 0, errors: [] };
  const workers = agents.map((agent) => new Worker(agent, library, tally));
  const descriptorsAtFirst = Math.max(...shims.map(descriptorsOf));

  let over = false;
  const began = performance.now();
  const working = Promise.all(workers.map((worker) => worker.run(() => over)));
  let outages;
  let footprints;
  try {
    outages = await killRepeatedly(home, library, kills, seconds * 500);
    footprints = await sampleFootprints(await home.daemonPid(), shims, seconds * 500);
  } finally {
    over = true;
    await working;
  }
  const rate = (tally.calls * 1000) / (performance.now() - began);
  for (const worker of workers) await worker.check();
  assert(tally.writes >= count, 'Hardly a write was acknowledged');

  record(`Soak of ${seconds} s, ${count} agents and ${kills} kills`, rate, '/s');
  record('Soak: acknowledged writes', tally.writes, '');
  record('Soak: acknowledged writes lost', tally.lost, '', { atMost: 0 });
  record('Soak: errors, other than an unknown outcome', tally.errors.length, '', { atMost: 0 });
  for (const message of [...new Set(tally.errors)].slice(0, 5)) console.log(`    ${message}`);
  record('Soak: from a kill to the next answer', median(outages), 'ms');
  record('Soak: the longest of those', percentile(outages, 1), 'ms');
  const quarter = (index, name) =>
    median(footprints.slice((index * SAMPLES) / 4, ((index + 1) * SAMPLES) / 4).map((sample) => sample[name]));
  for (const name of Object.keys(footprints[0])) {
    const [unit, atMost] = name.startsWith('Memory') ? ['MB', FLAT_MEMORY] : ['', 1];
    record(`Soak: ${name.toLowerCase()}`, quarter(3, name), unit, { against: ['earlier', quarter(1, name)], atMost });
  }
  const target = { against: ['before', descriptorsAtFirst], atMost: 1 };
  record('Soak: most descriptors of a shim, after the kills', Math.max(...shims.map(descriptorsOf)), '', target);
}
