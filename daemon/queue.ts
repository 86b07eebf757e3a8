/** Runs work one piece at a time, in the order given. A failure reaches only whoever added that piece. */
export class Queue {
  private last: Promise<unknown> = Promise.resolve();

  /** Settles once all that was added so far has ended. It never fails. */
  get drained(): Promise<unknown> {
    return this.last;
  }

  add<Outcome>(work: () => Promise<Outcome>): Promise<Outcome> {
    const outcome = this.last.then(work);
    this.last = outcome.catch(() => {});
    return outcome;
  }
}
