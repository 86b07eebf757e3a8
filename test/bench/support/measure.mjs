import { setTimeout as delay } from 'node:timers/promises';

const WARM_UP_SHARE = 0.25;

/** Rounds a turn for calls under a millisecond. Taking turns call by call slows the baseline most, and flatters us. */
export const BURST = 40;

export function percentile(values, share) {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))];
}

export const median = (values) => percentile(values, 0.5);
export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/**
 * The contenders take turns, so that a change in the machine's load hits all alike. A contender takes the round's
 * number and returns a figure, or anything with `ms`. A quarter more rounds run first, uncounted.
 */
export async function samples(rounds, contenders, roundsATurn = 1) {
  const warmUp = Math.floor(rounds * WARM_UP_SHARE);
  const total = warmUp + rounds;
  const taken = Object.fromEntries(Object.keys(contenders).map((name) => [name, []]));
  for (let first = 0; first < total; first += roundsATurn) {
    for (const [name, contender] of Object.entries(contenders)) {
      for (let round = first; round < Math.min(total, first + roundsATurn); round++) {
        const outcome = await contender(round);
        if (round >= warmUp) taken[name].push(outcome.ms ?? outcome);
      }
    }
  }
  return taken;
}

/** The median of each contender's `samples`. */
export async function medians(rounds, contenders, roundsATurn) {
  const taken = await samples(rounds, contenders, roundsATurn);
  return Object.fromEntries(Object.entries(taken).map(([name, values]) => [name, median(values)]));
}

/** Two contenders: `product` makes the call, and `baseline` has `carry` fetch a reply of the same size. */
export function besideSameBytes(carry, call) {
  const sizes = [];
  return {
    async product(round) {
      const reply = await call(round);
      sizes[round] = reply.bytes;
      return reply;
    },
    baseline: (round) => carry(sizes[round]),
  };
}

/** Calls a second, while each worker makes one call after another for `ms`. */
export async function throughput(workers, ms, call) {
  const began = performance.now();
  let calls = 0;
  await Promise.all(
    workers.map(async (worker, index) => {
      while (performance.now() - began < ms) await call(worker, index, calls++);
    }),
  );
  return (calls * 1000) / (performance.now() - began);
}

/** Repeats `call` while `work` runs, and gives the work's outcome with the `slowest` call's time. */
export async function slowestDuring(work, call) {
  let working = true;
  let slowest = 0;
  const calls = async () => {
    for (let round = 0; working; round++) {
      slowest = Math.max(slowest, (await call(round)).ms);
      // Calls without a pause would take a core from the work that is being timed.
      await delay(5);
    }
  };
  const [outcome] = await Promise.all([work().finally(() => (working = false)), calls()]);
  return { ...outcome, slowest };
}

/** How many milliseconds pass until `holds`. */
export async function until(what, holds, timeoutMs = 30_000) {
  const began = performance.now();
  while (!(await holds())) {
    if (performance.now() - began > timeoutMs) throw new Error(`Waited ${timeoutMs / 1000} s in vain for ${what}`);
    await delay(2);
  }
  return performance.now() - began;
}
