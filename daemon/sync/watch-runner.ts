import { setTimeout } from 'node:timers/promises';
import type { Database } from 'lmdb';
import { type Problem, SkillgestureError } from '../../protocol/errors.ts';
import type { StatusPart } from '../../protocol/methods/daemon.ts';
import type { Caller } from '../caller.ts';
import { toProblem } from '../folders/problems.ts';
import { pathKey } from '../registry/checkout.ts';
import type { Store } from '../store/store.ts';
import type { Probe } from './watch-loop.ts';

/** The first calls of an agent come before the watches that a new daemon takes up. */
const START_DELAY_MS = 300;

export interface WatchOutcome {
  /** One line for `status`, such as `pushed 2 skills`. */
  summary: string;
  problems: Problem[];
}

export interface WatchKind<Options> {
  kind: 'skills' | 'mcp';
  /** A cheap look at the path. By default, the stat of one file. */
  probe?: Probe;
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

/** Runs a job whenever a path changes, across restarts, until it is unwatched. */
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
    live.ended = this.follow(watch, live).catch((error: unknown) => {
      live.last = { summary: 'stopped', problems: [toProblem(error, watch.path)], at: new Date().toISOString() };
    });
    this.live.set(watch.path, live);
  }

  private async halt(path: string): Promise<void> {
    const live = this.live.get(path);
    this.live.delete(path);
    live?.controller.abort();
    await live?.ended;
  }

  private async follow({ path, caller, options }: SavedWatch<Options>, live: LiveWatch): Promise<void> {
    const { signal } = live.controller;
    const run = async (): Promise<boolean> => {
      const outcome = await this.job.run({ ...caller, signal }, path, options).catch((error: unknown) => {
        return { summary: 'failed', problems: [toProblem(error, path)] };
      });
      live.last = { ...outcome, at: new Date().toISOString() };
      return outcome.problems.every(({ severity }) => severity !== 'error');
    };
    await setTimeout(START_DELAY_MS, undefined, { signal, ref: false });
    await (await import('./watch-loop.ts')).followPath(path, signal, run, this.job.probe);
  }
}
