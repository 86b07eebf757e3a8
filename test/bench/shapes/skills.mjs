import assert from 'node:assert/strict';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generatedSkill } from '../support/generated.mjs';
import { writeFile, writeSkill } from '../support/library.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { holding } from '../support/steps.mjs';

/** Each round pushes a new skill, since the store would not keep the same files twice. */
async function skillWithFiles(home, paths, content) {
  const agent = await home.agent();
  const last = paths.at(-1);
  const source = (round) => join(home.project, generatedSkill(round).name);
  const assertCopy = (round, folder) =>
    assert(readFileSync(join(folder, last)).equals(readFileSync(join(source(round), last))), `${last} differs`);
  return {
    linear: {
      async push(round) {
        const skill = generatedSkill(round);
        writeSkill(home.project, skill.name, skill.text());
        for (const path of paths) writeFile(join(source(round), path), content());
        return holding(skill.ref, await home.command(['skills', 'push', source(round), '--json']));
      },
      async 'first read, which extracts it'(round) {
        const reply = await agent.read(generatedSkill(round));
        assertCopy(round, reply.data.path);
        return reply;
      },
      async pull(round) {
        const out = join(suiteFolder('pulled'), 'skill');
        const reply = await home.cli(['skills', 'pull', generatedSkill(round).name, '--out', out]);
        assertCopy(round, out);
        return reply;
      },
    },
    constant: {
      'a page of one file': async () =>
        holding(last, await agent.call('skills_get_file', { name: generatedSkill(0).name, path: last })),
    },
  };
}

function manyFiles(home, count) {
  const paths = Array.from({ length: count - 1 }, (_, index) => `references/${index % 40}/${index}.md`);
  return skillWithFiles(home, paths, () => randomBytes(500).toString('hex'));
}

function largeFile(home, bytes) {
  return skillWithFiles(home, ['assets/data.bin'], () => randomBytes(Math.floor(bytes)));
}

async function manyVersions(home, count) {
  const agent = await home.agent({ args: ['--profile', 'full'] });
  const skill = generatedSkill(0);
  const { ref, name, description } = skill;
  const text = skill.text();
  let edits = 0;
  const write = () => agent.write(skill, `${text}\nThis is edit ${++edits}.\n`);
  await agent.call('skills_save', { name, description, body: skill.probe });
  await Promise.all(Array.from({ length: count - 1 }, write));
  return {
    linear: {
      'whole history': async () =>
        holding(`"version": ${count}`, await home.command(['skills', 'history', ref, '--json'])),
    },
    constant: {
      read: () => agent.read(skill),
      write,
      'restore an early one': async (round) =>
        holding('restoredFrom', await agent.manage('node.restore', { ref, version: 2 + (round % 2) })),
    },
  };
}

export const SKILL_SHAPES = [
  { title: '2,000 files', amount: 2000, prepare: manyFiles },
  { title: 'A 25 MiB file', amount: 25 * 1024 * 1024, prepare: largeFile },
  { title: '1,000 versions', amount: 1000, prepare: manyVersions },
];
