import { once } from 'node:events';
import { dirname, join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { errnoOf } from '../../protocol/errors.ts';
import { ownInstall } from '../../protocol/launch.ts';
import { pace } from '../folders/pace.ts';
import { Queue } from '../queue.ts';
import { diffPair, type TextPair } from './text-diff.ts';

/** Splitting texts into lines cannot be interrupted, so only small ones are tried on the event loop, and briefly. */
const AT_ONCE = { bytes: 64 * 1024, ms: 5 };
const COPIED_AT_ONCE = 1024 * 1024;
const IDLE_MS = 1000;

let worker: Worker | undefined;
let idle: NodeJS.Timeout | undefined;
/** One pair at a time, so that any number of callers cost one thread and one pair's memory. */
const queue = new Queue();

/** As `diffPair`, without holding up other requests. */
export async function diffAside(pair: TextPair): Promise<string | undefined> {
  const quick = pair.before.length + pair.after.length <= AT_ONCE.bytes && diffPair(pair, AT_ONCE.ms);
  return quick || queue.add(() => askWorker(pair));
}

async function askWorker(pair: TextPair): Promise<string | undefined> {
  clearTimeout(idle);
  // Posting would copy both sides in one go, and the caller may still need its own.
  const before = await copyOf(pair.before);
  const after = await copyOf(pair.after);
  worker ??= new Worker(join(dirname(ownInstall().script), 'diff-worker.js'));
  worker.postMessage({ ...pair, before, after }, [before.buffer, after.buffer]);
  try {
    const [diff] = await once(worker, 'message');
    idle = setTimeout(endWorker, IDLE_MS).unref();
    worker.unref();
    return diff;
  } catch (error) {
    endWorker();
    // Millions of lines can exhaust the thread's heap.
    if (errnoOf(error) === 'ERR_WORKER_OUT_OF_MEMORY') return undefined;
    throw error;
  }
}

async function copyOf(bytes: Uint8Array): Promise<Uint8Array<ArrayBuffer>> {
  const copy = new Uint8Array(bytes.length);
  for (let at = 0; at < bytes.length; at += COPIED_AT_ONCE) {
    copy.set(bytes.subarray(at, at + COPIED_AT_ONCE), at);
    await pace();
  }
  return copy;
}

function endWorker(): void {
  void worker?.terminate();
  worker = undefined;
}
