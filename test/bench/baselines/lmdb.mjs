import { open } from 'lmdb';
import { throughput } from '../support/measure.mjs';
import { serve } from './serve.mjs';

// The settings of daemon/store/store.ts, under which a write settles only once it is on disk.
const store = open({ path: process.argv[2], noSubdir: true, overlappingSync: false, eventTurnBatching: false });
let key = 0;

serve({
  write: ({ writers, value, ms }) =>
    throughput(Array.from({ length: writers }), ms, () => store.childTransaction(() => store.putSync(key++, value))),
});
