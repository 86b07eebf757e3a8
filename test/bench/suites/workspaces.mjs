import assert from 'node:assert/strict';
import { mkdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { startRelay } from '../baselines/index.mjs';
import { generatedSkill } from '../support/generated.mjs';
import { Home } from '../support/home.mjs';
import { writeSkill } from '../support/library.mjs';
import { BURST, besideSameBytes, median, medians, samples, until } from '../support/measure.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { flat, linear } from '../support/targets.mjs';

const WORKSPACES = 100;
const SKILLS_A_WORKSPACE = 100;
const AGENTS = 8;

/** A seat is an agent, and a `pick` among the skills that it sees. */
async function spreadOverWorkspaces(library) {
  const count = Math.min(WORKSPACES, Math.floor(library.size / SKILLS_A_WORKSPACE));
  const each = Math.floor(library.size / count);
  const home = new Home();
  const seats = [];
  for (let workspace = 0; workspace < count; workspace++) {
    const cwd = suiteFolder('project');
    const skillAt = (index) => library.skillAt(workspace * each + (index % each));
    for (let index = 0; index < each; index++)
      writeSkill(join(cwd, 'skills'), skillAt(index).name, skillAt(index).text());
    await home.cli(['skills', 'push', 'skills'], { cwd });
    let picks = 0;
    if (seats.length < AGENTS) seats.push({ agent: await home.agent({ cwd }), pick: () => skillAt(picks++) });
  }
  await home.settle();
  const { data } = await seats[0].agent.call('skills_list', { offset: each - 1 });
  assert.equal(data.skills.length, 1, 'An agent sees the skills of other workspaces');
  return { home, seats };
}

async function timeReads({ library, rounds, record }, seats, situation, { afterWrite }) {
  const relay = await startRelay();
  const calls = [
    ['Read a skill', ({ agent, pick }) => agent.read(pick()), flat(2, library.size), 3000],
    ['First page of the tree', ({ agent }) => agent.tree(), linear(10, library.size), 300],
    ['First page of the list', ({ agent }) => agent.list(), linear(10, library.size), 300],
  ];
  for (const [name, call, atMost, count] of calls) {
    const contenders = besideSameBytes(relay, async (round) => {
      const seat = seats[Math.floor(round / BURST) % seats.length];
      if (afterWrite) {
        const skill = seat.pick();
        await seat.agent.write(skill, `${skill.text()}\n${name}, round ${round}.\n`);
      }
      return call(seat);
    });
    // A call that follows a wait for the disk finds the processes asleep, so there the relay gets no burst either.
    const ms = await (afterWrite ? medians(rounds(count / 5), contenders) : medians(rounds(count), contenders, BURST));
    record(`${name}, ${situation}`, ms.product, 'ms', { against: ['relay', ms.baseline], atMost });
  }
}

async function timeAmbientChanges({ library, rounds, record }, home) {
  const project = suiteFolder('project');
  const folder = join(project, '.claude/skills');
  mkdirSync(folder, { recursive: true });
  const agent = await home.agent({ cwd: project });
  await agent.list();

  const skillOf = (round) => generatedSkill(library.size + round);
  function change(round, description) {
    const skill = skillOf(round);
    if (description) writeSkill(folder, skill.name, skill.text().replace(skill.description, description));
    else rmSync(join(folder, skill.name), { recursive: true });
    return until('an ambient change to show', async () => {
      const { data } = await agent.call('skills_list', { name: skill.name });
      return data.skills[0]?.description === description;
    });
  }
  const taken = await samples(rounds(12), {
    'A new ambient skill': (round) => change(round, 'As first written.'),
    'An ambient edit': (round) => change(round, 'As it is after an edit.'),
    'An ambient removal': (round) => change(round, undefined),
  });
  for (const [name, times] of Object.entries(taken)) record(`${name} shows in the list`, median(times), 'ms');
  record('Slowest ambient change to show in the list', Math.max(...Object.values(taken).flat()), 'ms', { atMost: 200 });
}

export async function workspaces(bench) {
  const { library } = bench;
  const spread = await spreadOverWorkspaces(library);
  await timeReads(bench, spread.seats, 'over workspaces', { afterWrite: false });
  await timeReads(bench, spread.seats, 'over workspaces, after a write', { afterWrite: true });
  await Promise.all(spread.seats.map(({ agent }) => agent.close()));
  await spread.home.stop();

  // The harder case for a cache: one write changes what is a view of the whole library.
  const home = await library.home();
  await timeAmbientChanges(bench, home);
  const seat = { agent: await home.agent(), pick: () => library.pick() };
  for (let call = 0; call < bench.rounds(1000); call++) await seat.agent.read(seat.pick());
  await timeReads(bench, [seat], 'all global, after a write', { afterWrite: true });
}
