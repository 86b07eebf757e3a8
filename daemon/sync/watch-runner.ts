import { statSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import type { Database } from 'lmdb';
import { errnoOf, type Problem, SkillgestureError } from '../../protocol/errors.ts';
import type { StatusPart } from '../../protocol/methods/daemon.ts';
import type { Caller } from '../caller.ts';
import { toProblem } from '../folders/problems.ts';
import { pathKey } from '../registry/checkout.ts';
import type { Store } from '../store/store.ts';

const POLL_MS = 500;
/** A large folder is looked at less often, so that a watch takes at most this share of a core. */
const POLL_DUTY = 1 / 50;
/** Editors and git write in several steps; a change is acted on once it has stood still for this long. */
const SETTLE_MS = 100;
const MAX_SETTLE_ROUNDS = 20;
/** A conflict can be settled, and a remote come back, without any change on disk. */
const RETRY_MS = 10_000;

export interface WatchOutcome {
  /** One line for `status`, such as `pushed 2 skills`. */
  summary: string;
  problems: Problem[];
}

export interface WatchKind<Options> {
  kind: 'skills' | 'mcp';
  /** Cheap, and different whenever what is at the path is. By default, the stat of one file. */
  probe?(path: string): string | Promise<string>;
  /** `caller` stands where the user stood when they asked for the watch. `options` must survive JSON. */
  run(caller: Caller, path: string, options: Options): Promise<WatchOutcome>;
}

interface SavedWatch<Options> {
  path: string;
  caller: Omit<Caller, 'signal' | 'progress'>;
  options: Options;
}

interface LiveWatch {
  path: string;
  controller: AbortController;
  ended: Promise<void>;
  last?: WatchOutcome & { at: string };
}

function probeFile(path: string): string {
  const { ino, size, mtimeMs, ctimeMs } = statSync(path);
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/**
 * Runs a job whenever a path changes, across restarts, until it is unwatched. It polls: file events are lost when a
 * root is swapped or the daemon is busy, and cost memory for every folder, whereas a sweep holds nothing open.
 */
export class WatchRunner<Options> {
  private readonly saved: Database<SavedWatch<Options>, string>;
  private readonly live = new Map<string, LiveWatch>();

  constructor(
    private readonly store: Store,
    private readonly job: WatchKind<Options>,
  ) {
    this.saved = store.table(`watches.${job.kind}`);
  }

  start(): void {
    for (const { value } of this.saved.getRange()) if (!this.live.has(value.path)) this.launch(value);
  }

  async stop(): Promise<void> {
    await Promise.all([...this.live.keys()].map((path) => this.halt(path)));
  }

  /** Replaces any watch of that path. `first` is the outcome of a run that the caller has just made. */
  async add(caller: Caller, path: string, options: Options, first?: WatchOutcome): Promise<void> {
    const { signal: _signal, progress: _progress, ...standing } = caller;
    const watch = { path, caller: { ...standing, via: 'watch' }, options };
    await this.store.write(() => this.saved.putSync(pathKey(path), watch));
    while (this.live.has(path)) await this.halt(path);
    this.launch(watch, first);
  }

  /** `spellings` are the paths that the user may mean. Returns the one that was watched, once its last run has ended. */
  async remove(...spellings: [string, ...string[]]): Promise<string> {
    const path = spellings.find((spelling) => this.saved.doesExist(pathKey(spelling)));
    if (path === undefined) {
      throw new SkillgestureError(
        'NOT_FOUND',
        `${spellings[0]} is not watched. \`skillgesture status\` lists the watches.`,
      );
    }
    await this.store.write(() => this.saved.removeSync(pathKey(path)));
    await this.halt(path);
    return path;
  }

  status(): Pick<StatusPart, 'watches' | 'problems'> {
    const live = [...this.live.values()];
    const { kind } = this.job;
    return {
      watches: live.map(({ path, last }) => ({ kind, path, lastResult: last?.summary, lastRunAt: last?.at })),
      problems: live.flatMap(({ last }) => last?.problems ?? []),
    };
  }

  private launch(watch: SavedWatch<Options>, first?: WatchOutcome): void {
    const last = first && { ...first, at: new Date().toISOString() };
    const live: LiveWatch = { path: watch.path, controller: new AbortController(), ended: Promise.resolve(), last };
    // Only the abort rejects.
    live.ended = this.follow(watch, live).catch(() => {});
    this.live.set(watch.path, live);
  }

  private async halt(path: string): Promise<void> {
    const live = this.live.get(path);
    this.live.delete(path);
    live?.controller.abort();
    await live?.ended;
  }

  private async probe(path: string): Promise<string> {
    try {
      return await (this.job.probe ?? probeFile)(path);
    } catch (error) {
      return errnoOf(error) ?? 'unreadable';
    }
  }

  private async follow({ path, caller, options }: SavedWatch<Options>, live: LiveWatch): Promise<void> {
    const { signal } = live.controller;
    const wait = (ms: number): Promise<void> => setTimeout(ms, undefined, { signal, ref: false });
    let handled: string | undefined;
    let retryAt = Number.POSITIVE_INFINITY;
    for (let pause = POLL_MS; ; ) {
      await wait(pause);
      const startedAt = performance.now();
      let state = await this.probe(path);
      pause = Math.max(POLL_MS, (performance.now() - startedAt) / POLL_DUTY);
      if (state === handled && Date.now() < retryAt) continue;
      for (let round = 0, before = handled; state !== before && round < MAX_SETTLE_ROUNDS; round++) {
        await wait(SETTLE_MS);
        [before, state] = [state, await this.probe(path)];
      }
      handled = state;
      const outcome = await this.job.run({ ...caller, signal }, path, options).catch((error: unknown) => {
        return { summary: 'failed', problems: [toProblem(error, path)] };
      });
      live.last = { ...outcome, at: new Date().toISOString() };
      const failed = outcome.problems.some(({ severity }) => severity === 'error');
      retryAt = failed ? Date.now() + Math.max(RETRY_MS, pause * 2) : Number.POSITIVE_INFINITY;
    }
  }
}
