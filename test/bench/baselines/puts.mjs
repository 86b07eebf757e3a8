import { hash } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { open } from 'lmdb';
import { DURABLE } from './durable.mjs';
import { serve } from './serve.mjs';

// The least that a daemon can do for an edit: the product's four puts into a copy of its store, with nothing checked.
const [path, socketPath] = process.argv.slice(2);
const store = open({ path, maxDbs: 48, ...DURABLE });
const [heads, revisions, meta] = ['skill.heads', 'skill.revisions', 'meta'].map((name) =>
  store.openDB({ name, encoding: 'json' }),
);
const blobs = store.openDB({ name: 'blobs', encoding: 'binary' });
let edits = 0;

function put({ id, markdown }) {
  const key = ['_global', '', id];
  const [record] = heads.get(key);
  record.revision++;
  record.fields.onlyFile.hash = hash('sha256', markdown);
  blobs.putSync(record.fields.onlyFile.hash, Buffer.from(markdown));
  revisions.putSync([record.id, record.revision], record);
  heads.putSync(key, [record]);
  meta.putSync('catalogRevision', ++edits);
}

const server = createServer((socket) =>
  createInterface({ input: socket }).on('line', async (line) => {
    const { id, params } = JSON.parse(line);
    const { data } = params.arguments;
    await store.childTransaction(() => put(data));
    const content = [{ type: 'text', text: JSON.stringify({ skill: { id: data.id } }) }];
    socket.write(`${JSON.stringify({ id, result: { content } })}\n`);
  }),
);

serve({ listen: () => once(server.listen(socketPath), 'listening') });
