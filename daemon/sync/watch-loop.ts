import { realpathSync, statSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { errnoOf } from '../../protocol/errors.ts';
import { fileStamp, statIfThere } from '../folders/stats.ts';
import { type Places, WatchHints } from './watch-hints.ts';

/** Each pause is at least `ms`, and `looks` times as long as a look takes, which bounds a watch's share of a core. */
const PAUSES = {
  /** Behind events, for what they miss. */
  sweep: { ms: 30_000, looks: 200 },
  /** In place of events. */
  poll: { ms: 2000, looks: 50 },
  /** A conflict can be settled, and a remote come back, without any change on disk. */
  retry: { ms: 10_000, looks: 100 },
  /** After events that changed nothing, such as those of a busy neighbour of the skills. */
  rest: { ms: 100, looks: 4 },
};
/** Editors and git write in several steps; a change is acted on once it has stood still for this long. */
const SETTLE_MS = 100;
const MAX_SETTLE_ROUNDS = 20;

export interface Look extends Places {
  /** Different whenever what is at the path is. */
  state: string;
}

export type Probe = (path: string) => Look | Promise<Look>;

function probeFile(path: string): Look {
  const real = realpathSync.native(path);
  return {
    state: fileStamp(statSync(real)),
    folders: new Set([realpathSync.native(dirname(path)), dirname(real)]),
    names: new Set([basename(path), basename(real)]),
  };
}

/** A path that was swapped or made anew is another one to the system, which goes on reporting on the old. */
function identityOf(folder: string): string | undefined {
  const stats = statIfThere(folder);
  return stats && `${stats.ino}:${stats.birthtimeMs}`;
}

/** Calls `run` at first, and after each change, until the signal aborts. `run` resolves to whether it succeeded. */
export async function followPath(
  path: string,
  signal: AbortSignal,
  run: () => Promise<boolean>,
  probe: Probe = probeFile,
): Promise<never> {
  let lookMs = 0;
  const pause = (kind: keyof typeof PAUSES): number => Math.max(PAUSES[kind].ms, PAUSES[kind].looks * lookMs);
  const wait = (ms: number, until = signal): Promise<void> => setTimeout(ms, undefined, { signal: until, ref: false });
  /** Aborted by the first hint since the last look began. */
  let quiet = new AbortController();
  const wake = (): void => quiet.abort();
  const hints = new WatchHints(wake);

  async function look(): Promise<Look> {
    signal.throwIfAborted();
    quiet = new AbortController();
    const startedAt = performance.now();
    try {
      return await probe(path);
    } catch (error) {
      return { state: errnoOf(error) ?? 'unreadable', folders: new Set() };
    } finally {
      lookMs = performance.now() - startedAt;
    }
  }

  let handled: string | undefined;
  let identity: string | undefined;
  let retryAt = Number.POSITIVE_INFINITY;
  signal.addEventListener('abort', wake);
  try {
    for (let hinted = true; ; hinted = quiet.signal.aborted) {
      let seen = await look();
      const changed = seen.state !== handled;
      for (let round = 0, before = handled; seen.state !== before && round < MAX_SETTLE_ROUNDS; round++) {
        await wait(SETTLE_MS);
        [before, seen] = [seen.state, await look()];
      }
      const [top = path] = seen.folders;
      const missed = changed && !hinted && hints.trusted;
      if (missed || identity !== identityOf(top)) await hints.close();
      identity = identityOf(top);
      await hints.follow(seen);
      if (changed || Date.now() >= retryAt) {
        handled = seen.state;
        retryAt = (await run()) ? Number.POSITIVE_INFINITY : Date.now() + pause('retry');
      } else await wait(pause('rest'));
      const idle = Math.min(pause(hints.trusted ? 'sweep' : 'poll'), retryAt - Date.now());
      await wait(Math.max(0, idle), quiet.signal).catch(() => {});
    }
  } finally {
    await hints.close();
  }
}
