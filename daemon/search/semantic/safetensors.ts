import { readSync } from 'node:fs';
import type { FileHandle } from 'node:fs/promises';
import * as z from 'zod';

function halfToFloat(bits: number): number {
  const exponent = (bits >>> 10) & 0x1f;
  const fraction = (bits & 0x3ff) / 1024;
  const magnitude = exponent === 0 ? fraction * 2 ** -14 : (1 + fraction) * 2 ** (exponent - 15);
  return bits & 0x8000 ? -magnitude : magnitude;
}

const DTYPES: Record<string, { bytes: number; decode(raw: ArrayBuffer): ArrayLike<number> }> = {
  F64: { bytes: 8, decode: (raw) => new Float64Array(raw) },
  F32: { bytes: 4, decode: (raw) => new Float32Array(raw) },
  F16: { bytes: 2, decode: (raw) => Array.from(new Uint16Array(raw), halfToFloat) },
  I64: { bytes: 8, decode: (raw) => Array.from(new BigInt64Array(raw), Number) },
  I32: { bytes: 4, decode: (raw) => new Int32Array(raw) },
  I8: { bytes: 1, decode: (raw) => new Int8Array(raw) },
};

const LENGTH_BYTES = 8;
const LONGEST_HEADER = 1 << 20;
const size = z.int().nonnegative();
const Entry = z.object({ dtype: z.string(), shape: z.array(size), data_offsets: z.tuple([size, size]) });

export interface Tensor {
  rows: number;
  columns: number;
  /** Read from the file when asked for, so a model of any size costs no memory. Valid until the next call. */
  read(firstRow: number, rows: number): ArrayLike<number>;
}

/** Looks up the tensors of a `.safetensors` file, which has to stay open while they are used. */
export async function tensorsOf(file: FileHandle): Promise<(name: string) => Tensor | undefined> {
  const readBytes = (position: number, length: number, bytes = new Uint8Array(length)): ArrayBuffer => {
    if (readSync(file.fd, bytes, 0, length, position) < length) throw new Error('the file is cut short');
    return bytes.buffer;
  };
  const headerLength = Number(new DataView(readBytes(0, LENGTH_BYTES)).getBigUint64(0, true));
  if (headerLength > LONGEST_HEADER) {
    throw new Error('it is not a safetensors file; if it is a Git LFS pointer, run `git lfs pull`');
  }
  const header: Record<string, unknown> = JSON.parse(Buffer.from(readBytes(LENGTH_BYTES, headerLength)).toString());
  const fileBytes = (await file.stat()).size;

  return (name) => {
    if (header[name] === undefined) return undefined;
    const entry = Entry.safeParse(header[name]).data;
    const type = DTYPES[entry?.dtype ?? ''];
    if (!entry || !type) throw new Error(`the tensor "${name}" is not one of ${Object.keys(DTYPES).join(', ')}`);
    const [rows = 0, columns = 1] = entry.shape;
    const start = LENGTH_BYTES + headerLength + entry.data_offsets[0];
    const rowBytes = columns * type.bytes;
    if (start + rows * rowBytes > fileBytes) throw new Error('the file is cut short');
    const oneRow = new Uint8Array(rowBytes);
    return {
      rows,
      columns,
      read: (first, count) =>
        type.decode(readBytes(start + first * rowBytes, count * rowBytes, count === 1 ? oneRow : undefined)),
    };
  };
}
