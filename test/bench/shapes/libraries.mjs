import assert from 'node:assert/strict';
import { generatedSkill } from '../support/generated.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { holding } from '../support/steps.mjs';

const BATCH = 20;

async function inBatches(count, make) {
  const made = [];
  while (made.length < count) {
    const length = Math.min(BATCH, count - made.length);
    made.push(...(await Promise.all(Array.from({ length }, (_, index) => make(made.length + index)))));
  }
  return made;
}

function save(agent, skill, where) {
  return agent.call('skills_save', { name: skill.name, description: skill.description, body: skill.probe, ...where });
}

async function openSession(agent, folder) {
  const reply = await agent.manage('session.open', { folders: [folder] });
  return { ...reply, sessionId: reply.data.session.sessionId };
}

async function readIn(agent, { sessionId }, skill) {
  return holding(skill.probe, await agent.call('skill_read', { sessionId, ref: skill.ref }));
}

function listing(home, args, count, countIn) {
  return async () => {
    const reply = await home.cli(args);
    assert(countIn(reply.data) >= count, `${args.join(' ')} left some out`);
    return reply;
  };
}

const fullAgent = (home) => home.agent({ args: ['--profile', 'full'] });

async function manySessions(home, count) {
  const agent = await fullAgent(home);
  const skill = generatedSkill(0);
  await save(agent, skill, { scope: 'global' });
  const sessions = await inBatches(count, () => openSession(agent, home.project));
  return {
    linear: { 'list them all': listing(home, ['session', 'list'], count, (data) => data.sessions.length) },
    constant: {
      'read in one': (round) => readIn(agent, sessions[round % count], skill),
      'open another': () => openSession(agent, home.project),
      'first page': async () => holding(home.project, await agent.manage('session.list')),
    },
  };
}

async function manyWorkspaces(home, count) {
  const agent = await fullAgent(home);
  // Every workspace has a skill of the same name, so that each lookup of it has the most to pass over.
  const skillOf = (index) => ({ ...generatedSkill(0), probe: `This is in workspace ${index}.` });
  const sessions = await inBatches(count, async (index) => {
    const session = await openSession(agent, suiteFolder('project'));
    await save(agent, skillOf(index), { scope: 'workspace', sessionId: session.sessionId });
    return session;
  });
  const sessionOf = (round) => ({ sessionId: sessions[round % count].sessionId });
  return {
    linear: { 'list them all': listing(home, ['workspace', 'list'], count, (data) => data.workspaces.length) },
    constant: {
      'read in one': (round) => readIn(agent, sessionOf(round), skillOf(round % count)),
      'list one': async (round) => holding(skillOf(0).ref, await agent.call('skills_list', sessionOf(round))),
      'write in one': (round) => save(agent, skillOf(-round - 1), { scope: 'workspace', ...sessionOf(round) }),
    },
  };
}

async function manyAgents(home, count) {
  const agent = await fullAgent(home);
  const skill = generatedSkill(0);
  await save(agent, skill, { scope: 'global' });
  const others = await inBatches(count - 1, () => home.agent());
  return {
    linear: {
      async 'a read by each, at once'() {
        const began = performance.now();
        await Promise.all(others.map((other) => other.read(skill)));
        return performance.now() - began;
      },
      status: listing(home, ['status'], count, (data) => data.agents.length),
    },
    constant: {
      'read by one': () => agent.read(skill),
      'write by one': (round) => agent.write(skill, `${skill.probe} This is edit ${round}.`),
    },
  };
}

export const LIBRARY_SHAPES = [
  { title: '10,000 sessions', amount: 10_000, prepare: manySessions },
  { title: '1,000 workspaces', amount: 1000, prepare: manyWorkspaces },
  { title: '200 agents', amount: 200, prepare: manyAgents },
];
