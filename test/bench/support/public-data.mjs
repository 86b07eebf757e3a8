import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';

/** Other people's skills and labelled queries, which stay out of the repository. */
export const TEST_DATA = process.env.SKILLGESTURE_TEST_DATA;

export function readPublicData(file) {
  const bytes = readFileSync(join(TEST_DATA, 'data/search', file));
  const lines = (file.endsWith('.gz') ? gunzipSync(bytes) : bytes).toString().trim().split('\n');
  return lines.map((line) => JSON.parse(line));
}
