import { setImmediate } from 'node:timers/promises';

/** Work that yields wherever it may be paused. */
export type Steps<Result = void> = Generator<void, Result, void>;

const SLICE_MS = 3;

/** Runs the work in short slices, between which the daemon answers other requests. */
export async function runInSlices<Result>(steps: Steps<Result>): Promise<Result> {
  let pauseAt = performance.now() + SLICE_MS;
  for (;;) {
    const step = steps.next();
    if (step.done) return step.value;
    if (performance.now() >= pauseAt) {
      await setImmediate();
      pauseAt = performance.now() + SLICE_MS;
    }
  }
}
