import { LIBRARY_SHAPES } from '../shapes/libraries.mjs';
import { SERVER_SHAPES } from '../shapes/servers.mjs';
import { SKILL_SHAPES } from '../shapes/skills.mjs';
import { heapOf } from '../support/footprint.mjs';
import { Home } from '../support/home.mjs';
import { medians } from '../support/measure.mjs';
import { endSuite } from '../support/scratch.mjs';

const SCALE = 10;

/** How much longer a step may take at ten times the amount, and how many rounds it gets. */
const GROWTH = {
  linear: { atMost: SCALE, rounds: 3 },
  constant: { atMost: 1.5, rounds: 40 },
};

/**
 * A shape's `prepare(home, amount)` gives its steps by growth: `linear` ones have to touch the whole amount, and
 * `constant` ones do not. Each is timed beside the same step in a home with a tenth as much.
 */
async function measure({ options, rounds, record }, { title, amount, prepare }) {
  const [large, small] = [new Home(), new Home()];
  const full = options.quick ? amount / SCALE : amount;
  const steps = { large: await prepare(large, full), small: await prepare(small, full / SCALE) };
  for (const [growth, { atMost, rounds: count }] of Object.entries(GROWTH)) {
    for (const name of Object.keys(steps.large[growth] ?? {})) {
      const ms = await medians(rounds(count), { large: steps.large[growth][name], small: steps.small[growth][name] });
      record(`${title}: ${name}`, ms.large, 'ms', { against: ['a tenth', ms.small], atMost });
    }
  }
  const against = ['a tenth', heapOf(await small.daemonPid())];
  record(`${title}: the daemon's memory`, heapOf(await large.daemonPid()), 'MB', { against });
}

export async function shapes(bench) {
  for (const shape of [...SKILL_SHAPES, ...LIBRARY_SHAPES, ...SERVER_SHAPES]) {
    await measure(bench, shape);
    endSuite();
  }
}
