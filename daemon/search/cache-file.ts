import { type FileHandle, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';

/**
 * A cache file is a series of small frames, `[length, checksum, is raw, value]`, so that neither reading nor writing it holds
 * up the daemon. The first is a stamp that says what made it, and the last is `null`. Each checksum continues the one
 * before, which ties the frames to their order. A typed array is written raw and comes back as an `ArrayBuffer`, read
 * straight into place.
 */
const FRAME_HEADER = 9;

export function* inBatches<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

/** Not flushed to the disk: what a crash tears fails its checksum and is made again. */
export async function writeCacheFile(path: string, stamp: string, frames: Iterable<object>): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.draft`;
  const file = await open(draft, 'w', 0o600);
  let checksum = 0;
  const write = async (value: unknown): Promise<void> => {
    const isRaw = ArrayBuffer.isView(value);
    const bytes = isRaw ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : serialize(value);
    const header = Buffer.alloc(FRAME_HEADER);
    checksum = crc32(bytes, (checksum ^ Number(isRaw)) >>> 0);
    header.writeUInt32LE(bytes.length, 0);
    header.writeUInt32LE(checksum, 4);
    header.writeUInt8(Number(isRaw), 8);
    await file.writev([header, bytes]);
  };
  try {
    await write(stamp);
    for (const frame of frames) await write(frame);
    await write(null);
    await rename(draft, path);
  } finally {
    await file.close();
    await rm(draft, { force: true });
  }
}

async function readFrames(file: FileHandle, stamp: string): Promise<unknown[] | undefined> {
  let left = (await file.stat()).size;
  const take = async (length: number): Promise<Buffer> => {
    left -= length;
    if (left < 0) throw new RangeError('The cache file is cut short');
    return (await file.read(Buffer.allocUnsafeSlow(length), 0, length)).buffer;
  };
  const frames: unknown[] = [];
  for (let checksum = 0; ; ) {
    const header = await take(FRAME_HEADER);
    const bytes = await take(header.readUInt32LE(0));
    const rawFlag = header.readUInt8(8);
    checksum = crc32(bytes, (checksum ^ rawFlag) >>> 0);
    if (checksum !== header.readUInt32LE(4)) return undefined;
    const frame: unknown = rawFlag ? bytes.buffer : deserialize(bytes);
    if (frame === null) return frames.slice(1);
    frames.push(frame);
    if (frames[0] !== stamp) return undefined;
  }
}

/** The frames as they were written, or nothing if the file is missing, damaged or has another stamp. */
export async function readCacheFile(path: string, stamp: string): Promise<unknown[] | undefined> {
  let file: FileHandle | undefined;
  try {
    file = await open(path);
    return await readFrames(file, stamp);
  } catch {
    return undefined;
  } finally {
    await file?.close();
  }
}
