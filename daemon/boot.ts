#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { AGENT_ARRIVED } from './warm-up.ts';

/** By then the functions that serve an agent have run, and so are in the code cache. */
const WARM_AFTER_MS = 1000;
const IDLE = 0.02;

/** Under load V8 would keep tens of megabytes of garbage. Node's own modules load slower once a flag is set. */
const LEAN_HEAP = '--semi-space-growth-factor=1 --heap-growing-percent=30';
const DEFAULT_HEAP = '--semi-space-growth-factor=2 --heap-growing-percent=0';
/** Node 20 has no middle tier, so its code stays slow for thousands of calls. Later releases lack this flag. */
const [EAGER_OPTIMISER, DEFAULT_OPTIMISER] = process.versions.node.startsWith('20.')
  ? ['--interrupt-budget=16000', '--interrupt-budget=67584']
  : ['', ''];
const LEAN_AFTER_MS = 200;

const bundle = loadBundle('daemon');

function setFlags(flags: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}

/** V8 accepts a cache only under the flags that it was made under, and the next start has the defaults. */
function cacheCode(): void {
  setFlags(`${DEFAULT_HEAP} ${DEFAULT_OPTIMISER}`);
  bundle.cacheCode();
  setFlags(`${LEAN_HEAP} ${EAGER_OPTIMISER}`);
}

/** Making and flushing the cache holds up every agent for tens of milliseconds. */
function cacheCodeWhenIdle(): void {
  const before = performance.eventLoopUtilization();
  const look = (): void =>
    performance.eventLoopUtilization(before).utilization < IDLE ? cacheCode() : cacheCodeWhenIdle();
  setTimeout(look, WARM_AFTER_MS).unref();
}

process.once(AGENT_ARRIVED, () => {
  process.once('exit', cacheCode);
  cacheCodeWhenIdle();
});
setTimeout(setFlags, LEAN_AFTER_MS, `${LEAN_HEAP} ${EAGER_OPTIMISER}`).unref();
bundle.run();
