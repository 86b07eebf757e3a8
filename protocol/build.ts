export interface Build {
  version: string;
  /** Orders two builds of one version, as when installing from a git branch. */
  builtAt: number;
}

declare const __BUILD__: Build;

/** Filled in by the bundler. */
export const BUILD: Build = __BUILD__;

export function isNewer(candidate: Build, than: Build): boolean {
  const ours = releaseNumbers(candidate.version);
  const theirs = releaseNumbers(than.version);
  const differing = ours.findIndex((number, place) => number !== theirs[place]);
  return differing < 0 ? candidate.builtAt > than.builtAt : (ours[differing] ?? 0) > (theirs[differing] ?? 0);
}

function releaseNumbers(version: string): number[] {
  return version.split(/[.+-]/, 3).map(Number);
}
