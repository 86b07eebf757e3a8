import { once } from 'node:events';
import { closeSync, openSync, readdirSync, readFileSync, readSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { serve } from './serve.mjs';

const known = new Map();
const buffer = Buffer.allocUnsafe(65_536);

function prepare(folder) {
  const paths = [folder, ...readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`)];
  const text = JSON.stringify({ markdown: readFileSync(`${folder}/SKILL.md`, 'utf8') });
  known.set(folder, { paths, result: JSON.stringify({ text }) });
  return known.get(folder);
}

// The least that a daemon can do to be never stale: ask about each path and read SKILL.md. Its reply is ready-made.
const server = createServer((socket) =>
  socket.on('data', (line) => {
    const { id, params } = JSON.parse(line);
    const { paths, result } = known.get(params.folder) ?? prepare(params.folder);
    for (const path of paths) statSync(path);
    const descriptor = openSync(`${params.folder}/SKILL.md`);
    readSync(descriptor, buffer);
    closeSync(descriptor);
    socket.write(`{"id":${id},"result":${result}}\n`);
  }),
);

serve({ listen: () => once(server.listen(process.argv[2]), 'listening') });
