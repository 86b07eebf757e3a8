import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { RestClient } from '../support/http-client.mjs';
import { writeFile, writeSkill } from '../support/library.mjs';
import { slowestDuring } from '../support/measure.mjs';
import { holding } from '../support/steps.mjs';
import { linear } from '../support/targets.mjs';
import { adminCalled, enableHttp } from '../support/team.mjs';

const LINE_BYTES = 64;
const LONG_TEXT_LINES = (25 * 1024 * 1024) / LINE_BYTES - 100;
/** With the skill's own SKILL.md, the most files that a skill may have. */
const SUBSKILLS = 1999;

const skillText = (name, body) => `---\nname: ${name}\ndescription: About ${name}.\n---\n\n${body}\n`;
const push = async (home, name) => holding('pushed', await home.command(['skills', 'push', name]));

async function wholeLibraryRoutes(home, library) {
  const { url, token } = await enableHttp(home);
  const client = new RestClient(url, token);
  const last = `"${library.skillAt(library.size - 1).name}"`;
  const call = async (operation, params) => holding(last, await client.send('POST', `/v1/call/${operation}`, params));
  // Each user's list is counted apart, so a new user has no count to build on.
  let newcomer;
  return {
    'GET /v1/skills, counting afresh': {
      async before(round) {
        const { data } = await home.cli(['token', 'create', ...adminCalled(`newcomer-${round}`)]);
        newcomer = new RestClient(url, data.token);
      },
      work: async () => holding(`"total_count":${library.size}}`, await newcomer.list()),
    },
    'registry.list': { work: () => call('registry.list', { shelf: { workspace: '_global', user: '' } }) },
    'registry.resolved': { work: () => call('registry.resolved', {}) },
  };
}

function longDiff(home) {
  const file = join(home.project, 'long/text.txt');
  const line = (_, index) => `${index}\n`.padStart(LINE_BYTES, '0');
  return {
    async before(round) {
      if (round === 0) {
        writeSkill(home.project, 'long', skillText('long', 'See text.txt.'));
        writeFile(file, Array.from({ length: LONG_TEXT_LINES }, line).join(''));
        await push(home, 'long');
      }
      appendFileSync(file, `Round ${round}\n`);
      await push(home, 'long');
    },
    work: async (round) => holding(`+Round ${round}`, await home.command(['skills', 'diff', 'long'])),
  };
}

/** The first round makes the skill, and the others change every file of it. */
function widePush(home) {
  return {
    before(round) {
      writeSkill(home.project, 'wide', skillText('wide', `Round ${round}`));
      for (let index = 0; index < SUBSKILLS; index++) {
        writeSkill(join(home.project, 'wide'), `part-${index}`, skillText(`part-${index}`, `Round ${round}`));
      }
    },
    work: () => push(home, 'wide'),
  };
}

export async function stalls({ library, rounds, record }) {
  const home = await library.home();
  const agent = await home.agent();
  const read = () => agent.read(library.pick());
  const jobs = {
    ...(await wholeLibraryRoutes(home, library)),
    'a diff of a 25 MiB text': longDiff(home),
    'a push of 1,999 subskills': widePush(home),
  };
  await read();
  for (const [name, { before, work }] of Object.entries(jobs)) {
    let slowest = 0;
    for (let round = 0; round < rounds(5); round++) {
      await before?.(round);
      slowest = Math.max(slowest, (await slowestDuring(() => work(round), read)).slowest);
    }
    record(`Slowest read during ${name}`, slowest, 'ms', { atMost: linear(50, library.size) });
  }
}
