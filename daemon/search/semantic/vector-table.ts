import { giveWay } from '../give-way.ts';
import { Sketches } from './sketches.ts';
import type { Vector } from './vectors.ts';

/** Up to this many vectors, comparing them in full is quick enough. */
export const MOST_UNSKETCHED = 1000;

/** Vectors by the hash of their text, and sketches of them once there are many. */
export class VectorTable {
  /** It may lack any vector, which a search then compares in full. */
  sketches?: Sketches;

  constructor(private readonly vectors = new Map<number, Vector>()) {
    this.sketchAfresh();
  }

  get all(): ReadonlyMap<number, Vector> {
    return this.vectors;
  }

  get(gist: number): Vector | undefined {
    return this.vectors.get(gist);
  }

  set(gist: number, vector: Vector): void {
    this.vectors.set(gist, vector);
    if (this.sketches) this.sketches.add(gist, vector);
    else this.sketchAfresh();
  }

  keepOnly(gists: ReadonlySet<number | undefined>): void {
    for (const gist of this.vectors.keys()) if (!gists.has(gist)) this.vectors.delete(gist);
    this.sketchAfresh();
  }

  /** Ends the work in the background. */
  stop(): void {
    this.sketches = undefined;
  }

  private sketchAfresh(): void {
    this.sketches = undefined;
    if (this.vectors.size <= MOST_UNSKETCHED) return;
    const stride = Math.floor(this.vectors.size / MOST_UNSKETCHED);
    this.sketches = new Sketches([...this.vectors.values()].filter((_, at) => at % stride === 0));
    void this.fill(this.sketches);
  }

  private async fill(sketches: Sketches): Promise<void> {
    for (const [gist, vector] of this.vectors) {
      const pause = giveWay();
      if (pause) await pause;
      if (this.sketches !== sketches) return;
      sketches.add(gist, vector);
    }
  }
}
