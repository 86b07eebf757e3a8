import { startLmdb, startPuts } from '../baselines/index.mjs';
import { medians, throughput } from '../support/measure.mjs';
import { linear } from '../support/targets.mjs';

const AGENTS = 8;
const SKILLS_AN_AGENT = 12;

/** Edits of a few skills for each writer. No two have the same text, which the store would keep only once. */
export class Edits {
  #count = 0;
  #latest = new Map();

  constructor(library, writers) {
    const each = Math.max(1, Math.min(SKILLS_AN_AGENT, Math.floor(library.size / writers)));
    this.shares = Array.from({ length: writers }, () =>
      Array.from({ length: each }, () => library.pick()).map((skill) => ({ skill, text: skill.text() })),
    );
  }

  /** `send` takes the skill and its new text. */
  async make(writer, send) {
    const share = this.shares[writer];
    const { skill, text } = share[++this.#count % share.length];
    const probe = `This is edit ${this.#count}.`;
    const reply = await send(skill, `${text}\n${probe}\n`);
    this.#latest.set(skill.ref, { ref: skill.ref, probe });
    return reply;
  }

  /** Checks that each skill holds its last acknowledged edit. */
  async verify(reader) {
    for (const edit of this.#latest.values()) await reader.read(edit);
  }
}

export async function writes({ library, rounds, sliceMs, record }) {
  const home = await library.home();
  const agents = await home.agents(AGENTS);
  const edits = new Edits(library, AGENTS);
  const edit = (agent, writer) => edits.make(writer, (skill, text) => agent.write(skill, text));
  const value = library.pick().text();
  const lmdb = startLmdb(AGENTS, value);
  const loneLmdb = startLmdb(1, value);

  const rate = await medians(rounds(5), {
    product: () => throughput(agents, sliceMs, edit),
    lmdb: () => lmdb(sliceMs),
  });
  const atLeast = 1 / linear(6, library.size);
  record(`Durable writes, ${AGENTS} agents`, rate.product, '/s', { against: ['lmdb', rate.lmdb], atLeast });

  const lone = await medians(3, {
    product: () => throughput(agents.slice(0, 1), sliceMs / 2, edit),
    lmdb: () => loneLmdb(sliceMs / 2),
  });
  record('Durable writes, 1 agent', lone.product, '/s', { against: ['lmdb', lone.lmdb] });
  await edits.verify(agents[0]);

  const plainAgents = await startPuts(await library.home(), AGENTS);
  const least = await medians(rounds(5), {
    puts: () => throughput(plainAgents, sliceMs, edit),
    lmdb: () => lmdb(sliceMs),
  });
  record(`Durable writes, ${AGENTS} agents, with puts for a daemon`, least.puts, '/s', {
    against: ['lmdb', least.lmdb],
  });
}
