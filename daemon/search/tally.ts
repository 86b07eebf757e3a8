/** Numbers by hash. Indexing counts every word of every skill, and with a `Map` that is most of its time. */
export class Tally {
  size = 0;
  /** In the order first seen. */
  keys = new Float64Array(1024);
  values = new Float64Array(1024);
  /** Open-addressed and at most half full: a key's position plus one, or 0. */
  private slots = new Uint32Array(2048);

  add(key: number, amount: number): void {
    const position = this.positionOf(key);
    (this.values[position] as number) += amount;
  }

  set(key: number, value: number): void {
    const position = this.positionOf(key);
    this.values[position] = value;
  }

  /** May replace the arrays. */
  private positionOf(key: number): number {
    if (this.size === this.keys.length) this.grow();
    const slot = this.slotOf(key);
    if (this.slots[slot] === 0) {
      this.keys[this.size] = key;
      this.slots[slot] = ++this.size;
    }
    return (this.slots[slot] as number) - 1;
  }

  private slotOf(key: number): number {
    const { slots, keys } = this;
    const last = slots.length - 1;
    let slot = key & last;
    while (slots[slot] !== 0 && keys[(slots[slot] as number) - 1] !== key) slot = (slot + 1) & last;
    return slot;
  }

  private grow(): void {
    const { keys, values, size } = this;
    this.keys = new Float64Array(2 * size);
    this.values = new Float64Array(2 * size);
    this.slots = new Uint32Array(4 * size);
    this.size = 0;
    for (let at = 0; at < size; at++) this.add(keys[at] as number, values[at] as number);
  }
}
