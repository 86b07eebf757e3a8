export const TARGET_SIZE = 10_000;

/** Targets are set for up to 10,000 skills. Past that, reads and a warm start may take half as long again. */
export const flat = (limit, size) => (size > TARGET_SIZE ? limit * 1.5 : limit);

/** Everything else may grow in step with the library. */
export const linear = (limit, size) => limit * Math.max(1, size / TARGET_SIZE);
