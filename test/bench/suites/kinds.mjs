import assert from 'node:assert/strict';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startLooks, startRelay } from '../baselines/index.mjs';
import { generatedSkill } from '../support/generated.mjs';
import { writeSkill } from '../support/library.mjs';
import { BURST, besideSameBytes, medians } from '../support/measure.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { flat } from '../support/targets.mjs';

const SKILLS = 200;
const OTHER_FILES = ['scripts/run.py', 'scripts/check.sh', 'references/api.md', 'references/faults.md', 'LICENSE.txt'];

const KINDS = [
  { title: `a stored skill with ${OTHER_FILES.length} other files`, files: OTHER_FILES, isStored: true },
  { title: 'an ambient skill', files: [] },
  { title: `an ambient skill with ${OTHER_FILES.length} other files`, files: OTHER_FILES },
];

/** Reads of the skills that have a folder on disk, which each read must look at. */
export async function kinds({ library, rounds, record }) {
  const home = await library.home();
  const relay = await startRelay();
  const looks = await startLooks();
  for (const [index, { title, files, isStored }] of KINDS.entries()) {
    const cwd = suiteFolder('project');
    const folder = join(cwd, isStored ? 'skills' : '.claude/skills');
    const skills = Array.from({ length: SKILLS }, (_, at) => generatedSkill(library.size + index * SKILLS + at));
    for (const { name, text } of skills) {
      writeSkill(folder, name, text());
      for (const file of files) {
        mkdirSync(join(folder, name, file, '..'), { recursive: true });
        writeFileSync(join(folder, name, file), `${file} of ${name}\n`.repeat(40));
      }
    }
    if (isStored) await home.cli(['skills', 'push', folder], { cwd });
    await home.settle();
    const agent = await home.agent({ cwd });
    async function read(round) {
      const reply = await agent.read(skills[round % SKILLS]);
      assert.equal(reply.data.resources.length, files.length);
      assert(reply.data.path, 'The skill has no folder to run from');
      return reply;
    }
    const least = (round) => looks(join(folder, skills[round % SKILLS].name), skills[round % SKILLS]);
    const ms = await medians(rounds(4000), { ...besideSameBytes(relay, read), ...(!isStored && { least }) }, BURST);
    const against = ['relay', ms.baseline];
    record(`Read ${title}`, ms.product, 'ms', { against, atMost: flat(2, library.size) });
    if (!isStored) record(`Read ${title}, with looks for a daemon`, ms.least, 'ms', { against });
    await agent.close();
  }
}
