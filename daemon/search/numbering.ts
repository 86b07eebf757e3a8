import type { Steps } from '../folders/pace.ts';

const MOST_LOAD = 0.7;
const KEYS_PER_STEP = 8192;

/** Numbers hashes from 1, in the order first seen. With a `Map`, this would be most of the time and memory of indexing. */
export class Numbering {
  constructor(
    /** By number. */
    public keys: Float64Array = new Float64Array(1024),
    /** An open-addressed table of numbers; 0 is a free slot. */
    public slots: Uint32Array = new Uint32Array(2048),
    /** The number that the next new key gets. */
    public next = 1,
  ) {}

  /** 0 for a key that was never added. */
  find(key: number): number {
    return this.slots[slotOf(this, key)] as number;
  }

  /** The key's number, new or not. May replace the arrays. */
  add(key: number): number {
    if (this.next === this.keys.length) Array.from(this.reserve(1));
    const slot = slotOf(this, key);
    if (this.slots[slot] === 0) {
      this.keys[this.next] = key;
      this.slots[slot] = this.next++;
    }
    return this.slots[slot] as number;
  }

  /** Makes room for this many new keys, so that adding them causes no long pause. */
  *reserve(count: number): Steps {
    if (this.next + count <= this.keys.length) return;
    const slots = 2 ** Math.ceil(Math.log2((this.next + count) / MOST_LOAD));
    const grown = new Numbering(new Float64Array(Math.ceil(slots * MOST_LOAD)), new Uint32Array(slots));
    while (grown.next < this.next) if (grown.add(this.keys[grown.next] as number) % KEYS_PER_STEP === 0) yield;
    this.keys = grown.keys;
    this.slots = grown.slots;
  }
}

function slotOf({ keys, slots }: Numbering, key: number): number {
  const last = slots.length - 1;
  let slot = key & last;
  while (slots[slot] !== 0 && keys[slots[slot] as number] !== key) slot = (slot + 1) & last;
  return slot;
}
