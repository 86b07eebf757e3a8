import { grown } from './grown.ts';
import { Numbering } from './numbering.ts';

/** Amounts by hash. */
export class Tally {
  private readonly numbering = new Numbering();
  private amounts = new Float64Array(this.numbering.keys.length);

  /** In the order first seen. */
  get keys(): Float64Array {
    return this.numbering.keys.subarray(1, this.numbering.next);
  }

  /** In the order of the keys. They may be changed in place. */
  get values(): Float64Array {
    return this.amounts.subarray(1, this.numbering.next);
  }

  add(key: number, amount: number): void {
    const number = this.numberOf(key);
    (this.amounts[number] as number) += amount;
  }

  set(key: number, amount: number): void {
    const number = this.numberOf(key);
    this.amounts[number] = amount;
  }

  /** May replace `amounts`. */
  private numberOf(key: number): number {
    const number = this.numbering.add(key);
    if (number === this.amounts.length) this.amounts = grown(this.amounts, 2 * number);
    return number;
  }
}
