import { once } from 'node:events';
import { lstatSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { serve } from './serve.mjs';

function lookAt(folder) {
  for (const entry of readdirSync(folder, { withFileTypes: true })) {
    const path = `${folder}/${entry.name}`;
    if (entry.isDirectory()) lookAt(path);
    else lstatSync(path);
  }
}

// The least that a daemon can do to be never stale about a skill on disk: list its files and send its SKILL.md.
const server = createServer((socket) =>
  socket.on('data', (line) => {
    const { id, params } = JSON.parse(line);
    lookAt(params.folder);
    const text = JSON.stringify({ markdown: readFileSync(`${params.folder}/SKILL.md`, 'utf8') });
    socket.write(`${JSON.stringify({ id, result: { text } })}\n`);
  }),
);

serve({ listen: () => once(server.listen(process.argv[2]), 'listening') });
