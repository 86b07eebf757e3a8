#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { SHIM_IS_WARM } from './warm-up.ts';

/** V8's optimisers would take megabytes to save microseconds, and garbage would fill two more before it is collected. */
const LEAN = '--no-opt --no-maglev --always-sparkplug --minor-gc-task-trigger=20';

const bundle = loadBundle('shim');

process.once('exit', bundle.cacheCode);
process.once(SHIM_IS_WARM, () => {
  // V8 accepts a cache only under the flags that it was made under.
  bundle.cacheCode();
  process.getBuiltinModule('node:v8').setFlagsFromString(LEAN);
});
bundle.run();
