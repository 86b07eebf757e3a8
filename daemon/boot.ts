#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { onceWarm } from '../protocol/warm-up.ts';

/** By then the functions that serve an agent have run, and so are in the code cache. */
const WARM_AFTER_MS = 1000;
const IDLE = 0.02;

/** Each of V8's flags that the daemon changes, with its own value and V8's. */
const FLAGS = [
  // Under load V8 would keep tens of megabytes of garbage.
  ['--semi-space-growth-factor', 1, 2],
  ['--heap-growing-percent', 30, 0],
  // Node 20 has no middle tier, so code would stay slow for thousands of calls. Later releases lack this flag.
  // At half this budget, compiling code that is seldom run holds up single commands for 15 ms.
  ...(process.versions.node.startsWith('20.') ? [['--interrupt-budget', 32_000, 67_584]] : []),
];
const OWN_FLAGS = FLAGS.map(([flag, own]) => `${flag}=${own}`).join(' ');
const DEFAULT_FLAGS = FLAGS.map(([flag, , usual]) => `${flag}=${usual}`).join(' ');
/**
 * Node's own modules load slower once a flag is set, so the flags wait for the start to end. That wait is measured in
 * Node's own start-up times: on a fast machine, the heap would grow before a fixed one was over.
 */
const FLAGS_AFTER_MS = 7 * process.uptime() * 1000;

const bundle = loadBundle('daemon');

function setFlags(flags: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}

/** V8 accepts a cache only under the flags that it was made under, and the next start has the defaults. */
function cacheCode(): void {
  setFlags(DEFAULT_FLAGS);
  bundle.cacheCode();
  setFlags(OWN_FLAGS);
}

/** Making and flushing the cache holds up every agent for tens of milliseconds. */
function cacheCodeWhenIdle(): void {
  const before = performance.eventLoopUtilization();
  const look = (): void =>
    performance.eventLoopUtilization(before).utilization < IDLE ? cacheCode() : cacheCodeWhenIdle();
  setTimeout(look, WARM_AFTER_MS).unref();
}

onceWarm(() => {
  process.once('exit', cacheCode);
  cacheCodeWhenIdle();
});
setTimeout(setFlags, FLAGS_AFTER_MS, OWN_FLAGS).unref();
bundle.run();
