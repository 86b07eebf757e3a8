#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { onceWarm } from '../protocol/warm-up.ts';

/** V8's optimisers would take megabytes to save microseconds, and garbage would fill two more before it is collected. */
const LEAN = '--no-opt --no-maglev --no-parallel-scavenge --minor-gc-task-trigger=30';

const bundle = loadBundle('shim');

// Not on a timer: a fast client would have the optimisers at work before it fired.
onceWarm((isTypical) => {
  // V8 accepts a cache only under the flags that it was made under.
  if (isTypical) bundle.cacheCode();
  process.getBuiltinModule('node:v8').setFlagsFromString(LEAN);
});
bundle.run();
