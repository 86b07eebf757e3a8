import { setTimeout as sleep } from 'node:timers/promises';

/** Called between steps. It gives something to wait for when it is time to let other work run, and throws to end the work. */
export type Pause = () => Promise<void> | undefined;

const SLICE_MS = 3;
const BUSY_MS = 0.25;
const BACK_OFF_MS = 25;
let sliceStart = 0;

/**
 * Like `pace`, for work that nobody waits for. A request that arrives during a slice waits for its end, so while
 * requests keep coming, slices are few and far between.
 */
export function giveWay(): Promise<void> | undefined {
  return performance.now() - sliceStart < SLICE_MS ? undefined : rest();
}

async function rest(): Promise<void> {
  const before = performance.eventLoopUtilization();
  await sleep(1);
  if (performance.eventLoopUtilization(before).active > BUSY_MS) await sleep(BACK_OFF_MS);
  sliceStart = performance.now();
}
