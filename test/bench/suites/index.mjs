import { memory } from './memory.mjs';
import { quality } from './quality.mjs';
import { reads } from './reads.mjs';
import { search } from './search.mjs';
import { startup } from './startup.mjs';
import { sync } from './sync.mjs';
import { workspaces } from './workspaces.mjs';
import { writes } from './writes.mjs';

const generated = (sizes) => sizes.filter((size) => size !== 'real');
const real = (sizes) => sizes.filter((size) => size === 'real');
const every = (sizes) => sizes;

/** `libraries` picks, from the sizes asked for, those that a suite runs with. */
export const SUITES = {
  startup: { run: startup, libraries: generated, about: 'start to first result, warm and cold; a CLI command' },
  reads: { run: reads, libraries: every, about: 'reads and first pages in both MCP eras; context bytes' },
  writes: { run: writes, libraries: generated, about: 'durable writes' },
  memory: { run: memory, libraries: every, about: 'memory of a shim, and of 8 agents with the daemon' },
  workspaces: { run: workspaces, libraries: generated, about: 'many workspaces, reads after a write, ambient edits' },
  search: { run: search, libraries: every, about: 'search latency, index build and memory' },
  quality: { run: quality, libraries: real, about: 'nDCG@10, Recall@10 and Hit@1 on public queries' },
  sync: { run: sync, libraries: generated, about: 'push, materialize, an idle sync, and reads meanwhile' },
};
