/** A longer copy, with zeroes after the old content. */
export function grown<Numbers extends Uint16Array | Int32Array | Uint32Array | Float32Array | Float64Array>(
  array: Numbers,
  length: number,
): Numbers {
  const copy = new (array.constructor as new (length: number) => Numbers)(length);
  copy.set(array);
  return copy;
}
