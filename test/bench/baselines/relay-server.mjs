import { once } from 'node:events';
import { createServer } from 'node:net';
import { serve } from './serve.mjs';

// One short request is in flight at a time, so each chunk is one whole line.
const server = createServer((socket) =>
  socket.on('data', (line) => {
    const { id, params } = JSON.parse(line);
    socket.write(`${`{"id":${id},"result":"`.padEnd(params.bytes - 2, 'x')}"}\n`);
  }),
);

serve({ listen: () => once(server.listen(process.argv[2]), 'listening') });
