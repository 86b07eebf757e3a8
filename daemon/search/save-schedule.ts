import { Queue } from '../queue.ts';

const QUIET_MS = 1000;
/** Fewer changes than this share of the index are quicker to redo at the next start than to save. */
const LEAST_SHARE = 0.02;
/** Unsaved documents and removed ones take memory, so past both of these a save no longer waits for a pause. */
const MOST = { changes: 500, share: 0.25 };

/** When to save the index. Saves run one at a time. */
export class SaveSchedule {
  private changes = 0;
  private changesConsidered = 0;
  private timer?: NodeJS.Timeout;
  private readonly saves = new Queue();

  /** `save` must not fail. */
  constructor(private readonly save: () => Promise<void>) {}

  /** During a save: whether so much has changed since it began that it should hurry. */
  get isFallingBehind(): boolean {
    return this.changes > MOST.changes;
  }

  noteChange(): void {
    this.changes++;
  }

  /** After an update that has left the index with this many documents. */
  consider(size: number): void {
    const { changes, changesConsidered } = this;
    this.changesConsidered = changes;
    const isOverdue = this.timer && changes > Math.max(MOST.changes, MOST.share * size);
    if (changes > changesConsidered && changes >= LEAST_SHARE * size && !isOverdue) this.saveAfterPause();
  }

  saveAfterPause(): void {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.saves.add(this.save), QUIET_MS).unref();
  }

  /** Forgets the changes so far, and the save that they asked for. */
  reset(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    this.changes = 0;
    this.changesConsidered = 0;
  }

  stop(): Promise<unknown> {
    this.reset();
    return this.saves.drained;
  }
}
