import { setImmediate } from 'node:timers/promises';

/** Work that yields wherever it may be paused. */
export type Steps<Result = void> = Generator<void, Result, void>;

const SLICE_MS = 4;
let sliceStart = 0;

/**
 * Await this between the steps of bulk work: it lets waiting requests run once a time slice is used up.
 * Synchronous file calls paced like this are several times faster than their thread-pool forms.
 */
export function pace(): Promise<void> | undefined {
  if (performance.now() - sliceStart < SLICE_MS) return undefined;
  return setImmediate().then(() => {
    sliceStart = performance.now();
  });
}
