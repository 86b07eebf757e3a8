import { once } from 'node:events';
import { createServer } from 'node:http';
import { serve } from './serve.mjs';

let filler = Buffer.alloc(1024 * 1024, 'x');

const server = createServer((request, response) => {
  const bytes = Number(request.url.slice(1));
  if (bytes > filler.length) filler = Buffer.alloc(bytes, 'x');
  const body = filler.subarray(0, bytes);
  response.writeHead(200, { 'content-type': 'application/json', 'content-length': body.length }).end(body);
});

serve({
  async listen() {
    await once(server.listen(0, '127.0.0.1'), 'listening');
    return server.address().port;
  },
});
