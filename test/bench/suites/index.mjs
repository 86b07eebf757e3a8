import { commands } from './commands.mjs';
import { embeddings } from './embeddings.mjs';
import { http } from './http.mjs';
import { kinds } from './kinds.mjs';
import { legacy } from './legacy.mjs';
import { memory } from './memory.mjs';
import { quality } from './quality.mjs';
import { reads } from './reads.mjs';
import { rulesync } from './rulesync.mjs';
import { search } from './search.mjs';
import { shapes } from './shapes.mjs';
import { soak } from './soak.mjs';
import { stalls } from './stalls.mjs';
import { startup } from './startup.mjs';
import { sync } from './sync.mjs';
import { tools } from './tools.mjs';
import { workspaces } from './workspaces.mjs';
import { writes } from './writes.mjs';

const every = (sizes) => sizes;
const generated = (sizes) => sizes.filter((size) => size !== 'real');
const largest = (sizes) =>
  generated(sizes)
    .sort((a, b) => b - a)
    .slice(0, 1);
const real = (sizes, wasNamed) => (wasNamed || sizes.includes('real') ? ['real'] : []);
const itsOwn = () => [undefined];

/** `libraries` picks, from the sizes asked for, those that a suite runs with. */
export const SUITES = {
  startup: { run: startup, libraries: generated, about: 'start to first result, warm and cold' },
  reads: { run: reads, libraries: every, about: 'reads and first pages in both MCP eras; context bytes' },
  kinds: { run: kinds, libraries: largest, about: 'reads of ambient skills, and of skills with files' },
  writes: { run: writes, libraries: generated, about: 'durable writes' },
  memory: { run: memory, libraries: every, about: 'memory of a shim, and of 8 agents with the daemon' },
  workspaces: { run: workspaces, libraries: largest, about: 'many workspaces, reads after a write, ambient edits' },
  search: { run: search, libraries: every, about: 'search latency, index build and memory' },
  embeddings: { run: embeddings, libraries: generated, about: 'embedding the library, and search with a model' },
  quality: { run: quality, libraries: real, about: 'nDCG@10, Recall@10 and Hit@1 on public queries' },
  sync: { run: sync, libraries: generated, about: 'push, materialize, an idle sync, and reads meanwhile' },
  legacy: { run: legacy, libraries: generated, about: 'importing a home of the original, and reads meanwhile' },
  http: { run: http, libraries: generated, about: 'REST and /mcp with 1 and 64 clients; every route' },
  stalls: { run: stalls, libraries: generated, about: 'reads during whole-library routes and very large skills' },
  tools: { run: tools, libraries: generated, about: 'every tool and action, through the shim and /mcp' },
  commands: { run: commands, libraries: generated, about: 'every other operation through the CLI' },
  shapes: { run: shapes, libraries: itsOwn, about: 'growth with files, bytes, versions, sessions and more' },
  rulesync: { run: rulesync, libraries: generated, about: 'beside rulesync, which it installs', onRequest: true },
  soak: { run: soak, libraries: largest, about: 'many agents while the daemon is killed', onRequest: true },
};
