import { runBare } from '../baselines/index.mjs';
import { lifecycleCommands } from '../commands/lifecycle.mjs';
import { maintenanceCommands } from '../commands/maintenance.mjs';
import { serverCommands } from '../commands/servers.mjs';
import { serviceCommands } from '../commands/service.mjs';
import { skillCommands } from '../commands/skills.mjs';
import { teamCommands } from '../commands/team.mjs';
import { upkeepCommands } from '../commands/upkeep.mjs';
import { median, samples } from '../support/measure.mjs';
import { holding } from '../support/steps.mjs';
import { linear } from '../support/targets.mjs';

/** Bare is timed once for so many commands. Once for each would add half to the suite's time. */
const COMMANDS_A_BARE = 6;

/** Those that replace the daemon come last, so that the others meet a warm one. */
const TABLES = [
  skillCommands,
  serverCommands,
  teamCommands,
  upkeepCommands,
  maintenanceCommands,
  lifecycleCommands,
  serviceCommands,
];

/**
 * A table gives, for a round, its commands in order: `[name, text that the output must hold, further arguments,
 * { before, heavy }]`. A `heavy` one has more to do than a call or two, such as running git or reading every skill.
 */
async function timeTable(home, rounds, tableOf) {
  let table = tableOf('names');
  const contenders = {};
  for (const [index, [name]] of table.entries()) {
    if (index % COMMANDS_A_BARE === 0) contenders[`bare ${index}`] = runBare;
    contenders[name] = async (round) => {
      if (index === 0) table = tableOf(`round-${round}`);
      const [, expected, args = [], { before } = {}] = table[index];
      await before?.();
      const words = name.split(',')[0].split(' ');
      return holding(expected, await home.command([...words, ...(args.call ? args() : args)]));
    };
  }
  const taken = await samples(rounds, contenders);
  const bare = median(Object.entries(taken).flatMap(([name, times]) => (name.startsWith('bare') ? times : [])));
  return table.map(([name, , , { heavy } = {}]) => ({ name, heavy, ms: median(taken[name]), bare }));
}

export async function commands({ library, rounds, record }) {
  const home = await library.home();
  const agent = await home.agent({ args: ['--profile', 'full'] });
  await agent.search(library.pick());
  const light = [];
  for (const table of TABLES) {
    // These read the whole store, which takes seconds.
    const count = table === maintenanceCommands ? 1 : rounds(5);
    for (const timing of await timeTable(home, count, (name) => table({ home, agent, library, name }))) {
      record(`CLI: ${timing.name}`, timing.ms, 'ms', { against: ['bare', timing.bare] });
      if (!timing.heavy) light.push(timing);
    }
  }
  const [middle, slowest] = [median, (ratios) => Math.max(...ratios)].map((choose) => {
    const ratio = choose(light.map(({ ms, bare }) => ms / bare));
    return light.find(({ ms, bare }) => ms / bare === ratio);
  });
  const atMost = linear(2, library.size);
  record('The median light CLI command', middle.ms, 'ms', { against: ['bare', middle.bare], atMost });
  record('The slowest light CLI command', slowest.ms, 'ms', { against: ['bare', slowest.bare], atMost });
}
