import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { Agent } from '../support/agent.mjs';
import { memoryOf } from '../support/footprint.mjs';
import { medians, throughput } from '../support/measure.mjs';
import { Peer } from '../support/peer.mjs';
import { run, sharedFolder, suiteFolder } from '../support/scratch.mjs';
import { holding } from '../support/steps.mjs';
import { firstResult } from './startup.mjs';
import { Edits } from './writes.mjs';

const PACKAGE = 'rulesync@17.0.0';
const OLDEST_NODE = 22;
const AGENTS = 8;
const SKILLS = '.rulesync/skills';

let installed;

async function install() {
  const prefix = sharedFolder('rulesync');
  await run('npm', ['install', '--prefix', prefix, '--no-audit', '--ignore-scripts', PACKAGE], {
    env: process.env,
    detached: true,
  });
  return join(prefix, 'node_modules/rulesync/dist/cli/index.js');
}

async function nodeForRulesync(chosen = process.execPath) {
  const version = (await run(chosen, ['--print', 'process.versions.node'])).stdout.trim();
  const advice = `rulesync needs Node ${OLDEST_NODE} or later, and ${chosen} is ${version}. Name one with --peer-node PATH.`;
  assert(Number.parseInt(version, 10) >= OLDEST_NODE, advice);
  return chosen;
}

class RulesyncAgent extends Agent {
  #onSkill(operation, skill, more) {
    const targetPathFromCwd = skill && `${SKILLS}/${skill.ref.split('/')[1]}`;
    return this.call('rulesyncTool', { feature: 'skill', operation, targetPathFromCwd, ...more });
  }

  async read(skill) {
    return holding(skill.probe, await this.#onSkill('get', skill));
  }

  async list() {
    return holding(SKILLS, await this.#onSkill('list'));
  }

  async write(skill, markdown) {
    const frontmatter = { name: skill.name, description: skill.description };
    return holding(skill.name, await this.#onSkill('put', skill, { frontmatter, body: markdown.split('\n---\n')[1] }));
  }
}

export async function rulesync({ library, options, rounds, sliceMs, record }) {
  const node = await nodeForRulesync(options.peerNode);
  installed ??= await install();
  const cwd = suiteFolder('project');
  cpSync(join(library.folder, 'default'), join(cwd, SKILLS), { recursive: true });
  const connect = () => new RulesyncAgent(new Peer(node, [installed, 'mcp'], { cwd, env: { HOME: cwd } })).open();
  const home = await library.home();
  await home.cli(['start']);

  async function compare(name, unit, count, product, peer, measure) {
    const figures = await medians(rounds(count), { product: () => measure(product), peer: () => measure(peer) });
    record(name, figures.product, unit, { against: ['rulesync', figures.peer] });
  }

  const start = (open) => firstResult(open, library.pick());
  await compare('Start to first result', 'ms', 8, () => home.agent(), connect, start);
  const ours = await home.agents(AGENTS);
  const theirs = await Promise.all(ours.map(connect));
  const read = (agent) => agent.read(library.pick());
  await compare('Read a skill', 'ms', 1000, ours[0], theirs[0], read);

  await Promise.all([...ours, ...theirs].map(read));
  await ours[0].search(library.pick());
  const pids = (agents) => agents.map(({ peer }) => peer.pid);
  const memory = (all) => memoryOf(...all);
  await compare(`Memory of ${AGENTS} agents`, 'MB', 1, [await home.daemonPid(), ...pids(ours)], pids(theirs), memory);

  await compare('List: our first page, its only one', 'ms', 3, ours[0], theirs[0], (agent) => agent.list());
  assert.equal((await theirs[0].list()).data.skills.length, library.size);
  await compare(`Writes, ${AGENTS} agents`, '/s', 1, ours, theirs, async (agents) => {
    const edits = new Edits(library, AGENTS);
    const edit = (agent, writer) => edits.make(writer, (skill, text) => agent.write(skill, text));
    const rate = await throughput(agents, sliceMs * 4, edit);
    await edits.verify(agents[0]);
    return rate;
  });
}
