import { inBatches, readCacheFile, writeCacheFile } from '../cache-file.ts';

/** A direction, at a byte a dimension. */
export interface Vector {
  values: Int8Array;
  length: number;
}

const VECTORS_PER_FRAME = 500;

/** Four products a turn take a third less time than one. */
function dot(one: Int8Array, other: Int8Array): number {
  const { length } = one;
  let sum = 0;
  let i = 0;
  for (; i + 3 < length; i += 4) {
    const first = productAt(one, other, i) + productAt(one, other, i + 1);
    sum = (sum + first + productAt(one, other, i + 2) + productAt(one, other, i + 3)) | 0;
  }
  for (; i < length; i++) sum += productAt(one, other, i);
  return sum;
}

function productAt(one: Int8Array, other: Int8Array, i: number): number {
  return Math.imul(one[i] as number, other[i] as number);
}

export function quantise(exact: Float32Array): Vector {
  let largest = 0;
  for (let i = 0; i < exact.length; i++) largest = Math.max(largest, Math.abs(exact[i] as number));
  const values = new Int8Array(exact.length);
  for (let i = 0; i < exact.length; i++) values[i] = Math.round((127 * (exact[i] as number)) / largest);
  return { values, length: Math.sqrt(dot(values, values)) };
}

/** 0 when either has no direction, or when they come from different models. */
export function cosine(one: Vector, other: Vector): number {
  if (one.values.length !== other.values.length) return 0;
  return dot(one.values, other.values) / (one.length * other.length) || 0;
}

export async function loadVectors(path: string, stamp: string): Promise<Map<number, Vector>> {
  const batches = ((await readCacheFile(path, stamp)) ?? []) as [number, Vector][][];
  return new Map(batches.flat());
}

export function saveVectors(path: string, stamp: string, vectors: ReadonlyMap<number, Vector>): Promise<void> {
  return writeCacheFile(path, stamp, inBatches([...vectors], VECTORS_PER_FRAME));
}
