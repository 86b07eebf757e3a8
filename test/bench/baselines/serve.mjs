import { createInterface } from 'node:readline';

/** Answers the benchmark's requests on stdio, and exits when they end. */
export function serve(methods) {
  createInterface({ input: process.stdin })
    .on('line', async (line) => {
      const { id, method, params } = JSON.parse(line);
      process.stdout.write(`${JSON.stringify({ id, result: await methods[method](params) })}\n`);
    })
    .on('close', () => process.exit(0));
}
