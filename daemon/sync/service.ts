import { realpathSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call } from '../operations.ts';
import { canonicalPath } from './disk.ts';
import { recoverWrites, type SyncTables } from './journal.ts';
import { LocalRegistry } from './local-registry.ts';
import type { SkillRegistry } from './registry.ts';
import type { SyncEnvironment } from './run.ts';
import { Turns } from './turns.ts';

/** What every sync command starts from: recovered state, its turn at a folder, and the caller's registry. */
export class SyncService {
  private readonly turns = new Turns();
  private recovery: Promise<Problem[]> | undefined;

  constructor(
    readonly library: Library,
    private readonly call: Call,
    readonly tables: SyncTables,
  ) {}

  /** Resolves to the interrupted writes that could not be finished. */
  recovered(): Promise<Problem[]> {
    this.recovery ??= recoverWrites(this.tables).catch((error: unknown) => {
      this.recovery = undefined;
      throw error;
    });
    return this.recovery;
  }

  async at<Outcome>(caller: Caller, path: string, work: (env: SyncEnvironment) => Promise<Outcome>): Promise<Outcome> {
    await this.recovered();
    return this.turns.take(canonicalPath(path), async () =>
      work({
        ...this.tables,
        registry: await this.openRegistry(caller),
        home: realpathSync.native(this.library.home),
        signal: caller.signal,
        progress: (progress) => caller.progress?.(progress),
      }),
    );
  }

  private async openRegistry(caller: Caller): Promise<SkillRegistry> {
    if (caller.remote === undefined) return LocalRegistry.open(this.library, caller);
    return (await import('../team/remote/registry.ts')).RemoteRegistry.open(this.call, caller, caller.remote);
  }
}
