import { constants, fstatSync, readSync, type Stats } from 'node:fs';
import { type FileHandle, mkdir, open, rename, rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { deserialize, serialize } from 'node:v8';
import { crc32 } from 'node:zlib';

/**
 * A cache file is a series of frames, `[length, checksum, kind, content]`, small enough that neither reading nor writing
 * holds up the daemon. The first is a stamp that says what made the file, and the last is `null`. Each checksum continues
 * the one before, which ties the frames to their order.
 */
const FRAME_HEADER = 9;
/** A typed array comes back as an `ArrayBuffer`. An async iterable of typed arrays comes back as one `Bulk`. */
const KIND = { value: 0, array: 1, bulk: 2 };
const CHECKED_AT_ONCE = 1 << 18;

/** A frame that stays in its file, which it keeps open. Deleting or replacing the file does it no harm. */
export class Bulk {
  constructor(
    private readonly file: FileHandle,
    private readonly start: number,
    private readonly checked: Stats,
  ) {}

  /** False once something has written into the file, so that its checksum no longer vouches for it. */
  isIntact(): boolean {
    const { size, mtimeMs } = fstatSync(this.file.fd);
    return size === this.checked.size && mtimeMs === this.checked.mtimeMs;
  }

  read(into: ArrayBufferView, offset: number, bytes: number): void {
    readSync(this.file.fd, into as Uint8Array, 0, bytes, this.start + offset);
  }

  close(): Promise<void> {
    return this.file.close();
  }
}

export function* inBatches<Item>(items: readonly Item[], size: number): Generator<Item[]> {
  for (let start = 0; start < items.length; start += size) yield items.slice(start, start + size);
}

function encode(frame: unknown): [kind: number, pieces: ArrayBufferView[] | AsyncIterable<ArrayBufferView>] {
  if (ArrayBuffer.isView(frame)) return [KIND.array, [frame]];
  if (Symbol.asyncIterator in Object(frame)) return [KIND.bulk, frame as AsyncIterable<ArrayBufferView>];
  return [KIND.value, [serialize(frame)]];
}

/** Not flushed to the disk: what a crash tears fails its checksum and is made again. */
export async function writeCacheFile(path: string, stamp: string, frames: Iterable<object>): Promise<void> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.draft`;
  const file = await open(draft, 'w', 0o600);
  let [checksum, end] = [0, 0];
  const writeAt = async (position: number, bytes: Uint8Array): Promise<void> => {
    const { bytesWritten } = await file.write(bytes, 0, bytes.length, position);
    if (bytesWritten < bytes.length) await writeAt(position + bytesWritten, bytes.subarray(bytesWritten));
  };
  const write = async (frame: unknown): Promise<void> => {
    const [kind, pieces] = encode(frame);
    const start = end;
    end += FRAME_HEADER;
    checksum = (checksum ^ kind) >>> 0;
    for await (const { buffer, byteOffset, byteLength } of pieces) {
      if (byteLength === 0) continue;
      const bytes = new Uint8Array(buffer, byteOffset, byteLength);
      checksum = crc32(bytes, checksum);
      await writeAt(end, bytes);
      end += byteLength;
    }
    const header = Buffer.alloc(FRAME_HEADER);
    header.writeUInt32LE(end - start - FRAME_HEADER, 0);
    header.writeUInt32LE(checksum, 4);
    header.writeUInt8(kind, 8);
    await writeAt(start, header);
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
  const stats = await file.stat();
  let position = 0;
  const fill = async (bytes: Buffer): Promise<Buffer> => {
    await file.read(bytes, 0, bytes.length, position);
    position += bytes.length;
    return bytes;
  };
  const frames: unknown[] = [];
  for (let checksum = 0; ; ) {
    const header = await fill(Buffer.alloc(FRAME_HEADER));
    const [start, length, kind] = [position, header.readUInt32LE(0), header.readUInt8(8)];
    const end = start + length;
    if (end > stats.size) return undefined;
    const bytes = Buffer.allocUnsafeSlow(kind === KIND.bulk ? CHECKED_AT_ONCE : length);
    checksum = (checksum ^ kind) >>> 0;
    while (position < end) checksum = crc32(await fill(bytes.subarray(0, end - position)), checksum);
    if (checksum !== header.readUInt32LE(4)) return undefined;
    if (kind === KIND.bulk) frames.push(new Bulk(file, start, stats));
    else frames.push(kind === KIND.array ? bytes.buffer : deserialize(bytes));
    if (frames[0] !== stamp) return undefined;
    if (frames.at(-1) === null) return frames.slice(1, -1);
  }
}

/** The frames as they were written, or nothing if the file is missing, damaged or has another stamp. */
export async function readCacheFile(path: string, stamp: string): Promise<unknown[] | undefined> {
  // Opening a FIFO would otherwise wait for ever.
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK).catch(() => undefined);
  const frames = file && (await readFrames(file, stamp).catch(() => undefined));
  if (!frames?.some((frame) => frame instanceof Bulk)) await file?.close();
  return frames;
}
