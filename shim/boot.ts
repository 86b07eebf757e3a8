#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { onceWarm } from '../protocol/warm-up.ts';

/** Most likely a pause between calls, and before V8 optimises anything. */
const LEAN_AFTER_MS = 50;
/** V8's optimisers would take megabytes to save microseconds, and garbage would fill two more before it is collected. */
const LEAN = '--no-opt --no-maglev --no-parallel-scavenge --minor-gc-task-trigger=30';

const bundle = loadBundle('shim');

function settleDown(isTypical: boolean): void {
  // V8 accepts a cache only under the flags that it was made under.
  if (isTypical) bundle.cacheCode();
  process.off('exit', bundle.cacheCode);
  process.getBuiltinModule('node:v8').setFlagsFromString(LEAN);
}

onceWarm((isTypical) => {
  process.once('exit', bundle.cacheCode);
  setTimeout(settleDown, LEAN_AFTER_MS, isTypical).unref();
});
bundle.run();
