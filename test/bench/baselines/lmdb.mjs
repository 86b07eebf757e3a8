import { open } from 'lmdb';
import { throughput } from '../support/measure.mjs';
import { DURABLE } from './durable.mjs';
import { serve } from './serve.mjs';

const store = open({ path: process.argv[2], ...DURABLE });
let key = 0;

serve({
  write: ({ writers, value, ms }) =>
    throughput(Array.from({ length: writers }), ms, () => store.childTransaction(() => store.putSync(key++, value))),
});
