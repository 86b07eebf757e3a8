/** The settings of daemon/store/file.ts, under which a write settles only once it is on disk. */
export const DURABLE = { noSubdir: true, overlappingSync: false, eventTurnBatching: false };
