import { expect, test } from 'vitest';
import { cosine, quantise } from '../../daemon/search/semantic/vectors.ts';

test.each([1, 3, 4, 7, 256])('each of %i dimensions counts once towards a cosine', (dimensions) => {
  const diagonal = quantise(new Float32Array(dimensions).fill(1));
  for (let axis = 0; axis < dimensions; axis++) {
    const against = quantise(Float32Array.from({ length: dimensions }, (_, at) => (at === axis ? -1 : 0)));
    expect(cosine(diagonal, against)).toBeCloseTo(-1 / Math.sqrt(dimensions), 10);
  }
});
