import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { staticModelFiles } from './model-files.mjs';

/** The words of one topic share a direction. */
const TOPICS = [
  ['car', 'automobile', 'engine'],
  ['bread', 'loaf', 'bake'],
  ['tide', 'grandmother', 'tune', 'granite', 'parade'],
];

const ENCODERS = {
  F32: (values) => Float32Array.from(values),
  F16: (values) => Uint16Array.from(values, (value) => (value ? 0x3c00 : 0)),
  I8: (values) => Int8Array.from(values, (value) => value * 100),
};

/** The files of a tiny Model2Vec model. */
export function modelFiles(dtype = 'F32') {
  const words = ['[UNK]', ...TOPICS.flat()];
  const rows = words.flatMap((word) => TOPICS.map((topic) => Number(word === '[UNK]' || topic.includes(word))));
  return staticModelFiles(words, ENCODERS[dtype](rows), dtype);
}

/** A server on loopback, closed when the test ends. Returns its origin. */
export async function serve(handle) {
  const server = createServer(handle).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

/** An embeddings API in which, as in many real models, even unrelated texts are close. Set `fault` to answer otherwise. */
export async function endpoint() {
  const api = { url: '', requests: [], fault: undefined, texts: () => api.requests.flatMap(({ input }) => input) };
  api.url = await serve(async (request, response) => {
    const { model, input } = JSON.parse(await text(request));
    api.requests.push({ path: request.url, authorization: request.headers.authorization, model, input });
    if (api.fault?.(response, input)) return;
    const vectorOf = (words) => [
      2,
      ...TOPICS.map((topic) => Number(topic.some((word) => words.toLowerCase().includes(word)))),
    ];
    response.end(
      JSON.stringify({ data: input.map((words, index) => ({ index, embedding: vectorOf(words) })).reverse() }),
    );
  });
  return api;
}
