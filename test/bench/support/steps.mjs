import assert from 'node:assert/strict';
import { median, samples } from './measure.mjs';

/** Checks that a reply holds some text, and passes the reply on. */
export function holding(expected, reply) {
  const text = reply.result
    ? (reply.result.content?.[0].text ?? JSON.stringify(reply.result))
    : (reply.stdout ?? reply.text);
  assert(text.includes(expected), `Expected "${expected}" in: ${text.slice(0, 600)}`);
  return reply;
}

/** Runs the steps in order in every round, each followed by the baseline for a reply like its own. */
export async function recordSteps({ record }, prefix, rounds, steps, [baselineName, baseline]) {
  const contenders = {};
  for (const [name, step] of Object.entries(steps)) {
    let reply;
    contenders[name] = async (round) => (reply = await step(round));
    contenders[`${name} baseline`] = () => baseline(reply);
  }
  const taken = await samples(rounds, contenders);
  for (const name of Object.keys(steps)) {
    record(prefix + name, median(taken[name]), 'ms', { against: [baselineName, median(taken[`${name} baseline`])] });
  }
}
