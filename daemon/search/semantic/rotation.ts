import { hashText } from '../words.ts';

/** After one round, a vector that was padded with zeroes would only repeat itself. */
const ROUNDS = 2;

function hadamard(values: Float64Array): void {
  for (let span = 1; span < values.length; span *= 2) {
    for (let start = 0; start < values.length; start += 2 * span) {
      for (let i = start; i < start + span; i++) {
        const one = values[i] as number;
        const other = values[i + span] as number;
        values[i] = one + other;
        values[i + span] = one - other;
      }
    }
  }
}

/**
 * A fixed rotation that acts like a random one. A model may put most of its meaning in a few dimensions; afterwards,
 * each holds an equal share. Angles are kept, but not lengths.
 */
export class Rotation {
  /** What `turn` rotates in place. Its length is a power of two. */
  readonly values: Float64Array;
  private readonly flips: Int8Array[];

  constructor(dimensions: number) {
    const length = 2 ** Math.ceil(Math.log2(dimensions));
    this.values = new Float64Array(length);
    this.flips = Array.from({ length: ROUNDS }, (_, round) =>
      Int8Array.from({ length }, (_, at) => (hashText(`${at} ${round}`) < 2 ** 52 ? 1 : -1)),
    );
  }

  turn(): void {
    const { values } = this;
    for (const flips of this.flips) {
      for (let i = 0; i < values.length; i++) (values[i] as number) *= flips[i] as number;
      hadamard(values);
    }
  }
}
