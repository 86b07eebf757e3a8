import { once } from 'node:events';
import { readdirSync, readFileSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { serve } from './serve.mjs';

const known = new Map();

function prepare(folder) {
  const paths = [folder, ...readdirSync(folder, { recursive: true }).map((path) => `${folder}/${path}`)];
  const text = JSON.stringify({ markdown: readFileSync(`${folder}/SKILL.md`, 'utf8') });
  known.set(folder, { paths, result: JSON.stringify({ text }) });
  return known.get(folder);
}

// The least that a daemon can do to be never stale about a skill on disk: ask about each path, and send a ready reply.
const server = createServer((socket) =>
  socket.on('data', (line) => {
    const { id, params } = JSON.parse(line);
    const { paths, result } = known.get(params.folder) ?? prepare(params.folder);
    for (const path of paths) statSync(path);
    socket.write(`{"id":${id},"result":${result}}\n`);
  }),
);

serve({ listen: () => once(server.listen(process.argv[2]), 'listening') });
