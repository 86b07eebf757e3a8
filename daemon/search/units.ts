import type { Bulk } from './cache-file.ts';
import { grown } from './grown.ts';

const UNIT_BYTES = Uint16Array.BYTES_PER_ELEMENT;
const PIECE_UNITS = 1 << 16;
/** A page takes memory only as it fills. Only from this size is glibc sure to give it back to the system afterwards. */
const PAGE_BITS = 24;
const PAGE_UNITS = 1 << PAGE_BITS;
export const IN_PAGE = PAGE_UNITS - 1;
/** Once any buffer has been transferred, V8 checks every typed array for it, which slows every search a little. */
const PAGES_LEFT_TO_COLLECTOR = 2;

/** Room for units that are not saved yet. It is freed all at once. */
export class Arena {
  private readonly pages: Uint16Array[] = [];
  private next = 1;

  /** The address of this many zeroes on one page. It is never 0. */
  allocate(length: number): number {
    const end = this.pages.length * PAGE_UNITS;
    if (this.next + length >= end) {
      this.pages.push(new Uint16Array(PAGE_UNITS));
      this.next = Math.max(this.next, end);
    }
    this.next += length;
    return this.next - length;
  }

  pageOf(address: number): Uint16Array {
    return this.pages[address >>> PAGE_BITS] as Uint16Array;
  }

  copy(units: ArrayLike<number>): Uint16Array {
    const address = this.allocate(units.length);
    const copy = this.pageOf(address).subarray(address & IN_PAGE, (address & IN_PAGE) + units.length);
    copy.set(units);
    return copy;
  }

  /** An idle daemon collects no garbage. Pages that are transferred to a closed port are freed at once. */
  free(): void {
    if (this.pages.length <= PAGES_LEFT_TO_COLLECTOR) return;
    const { port1 } = new MessageChannel();
    const buffers = this.pages.splice(0).map(({ buffer }) => buffer as ArrayBuffer);
    port1.close();
    port1.postMessage(undefined, buffers);
  }
}

/** The 16-bit units of a saved index, by address. They are most of its size, and a search needs very few of them. */
export class SavedUnits {
  private scratch = new Uint16Array(0);

  /** An index that was never saved has no file, and no address to ask for. */
  constructor(private readonly file?: Bulk) {}

  get isIntact(): boolean {
    return this.file?.isIntact() ?? true;
  }

  /** An array that begins with these units, valid until the next read. */
  read(address: number, length: number): Uint16Array {
    if (this.scratch.length < length) this.scratch = new Uint16Array(2 * length);
    this.file?.read(this.scratch, address * UNIT_BYTES, length * UNIT_BYTES);
    return this.scratch;
  }

  async close(): Promise<void> {
    await this.file?.close();
  }
}

/** Collects units for saving, a piece at a time. */
export class UnitWriter {
  private piece = new Uint16Array(2 * PIECE_UNITS);
  private used = 0;
  private taken = 0;

  /** The address of the next unit. */
  get address(): number {
    return this.taken + this.used;
  }

  get isFull(): boolean {
    return this.used >= PIECE_UNITS;
  }

  push(unit: number): void {
    if (this.used === this.piece.length) this.piece = grown(this.piece, 2 * this.used);
    this.piece[this.used++] = unit;
  }

  /** The units since the last call, valid until the next `push`. */
  take(): Uint16Array {
    const units = this.piece.subarray(0, this.used);
    this.taken += this.used;
    this.used = 0;
    return units;
  }
}
