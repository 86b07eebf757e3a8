import { isInside } from '../folders/find.ts';

/** Lets commands on overlapping folders run one after another, and all others at once. */
export class Turns {
  private readonly running = new Set<{ path: string; ended: Promise<unknown> }>();

  /** `path` is a real path. */
  take<Outcome>(path: string, work: () => Promise<Outcome>): Promise<Outcome> {
    const earlier = [...this.running].filter((turn) => isInside(turn.path, path) || isInside(path, turn.path));
    const outcome = Promise.all(earlier.map(({ ended }) => ended)).then(work);
    const turn = { path, ended: Promise.allSettled([outcome]).then((): unknown => this.running.delete(turn)) };
    this.running.add(turn);
    return outcome;
  }
}
