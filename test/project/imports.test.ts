import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build } from 'esbuild';
import { expect, test } from 'vitest';
import { ROOT } from '../support/sandbox.ts';

test.each([
  ['protocol', ['protocol']],
  ['shim', ['protocol', 'shim']],
  ['cli', ['cli', 'protocol']],
  ['daemon', ['daemon', 'protocol']],
])('%s/ imports only from %j', (folder, allowed) => {
  const files = readdirSync(join(ROOT, folder), { recursive: true }).filter((file) => file.endsWith('.ts'));
  const imported = files.flatMap((file) => {
    const path = join(ROOT, folder, file);
    const specifiers = [...readFileSync(path, 'utf8').matchAll(/(?:from |import |import\(|require\()'(\.[^']+)'/g)];
    return specifiers.map(([, specifier]) => relative(ROOT, join(dirname(path), specifier)).split('/')[0]);
  });
  expect([...new Set(imported)].sort()).toEqual(allowed);
});

test.each([
  ['shim/main.ts', /node_modules/],
  ['cli/main.ts', /node_modules\/(zod|lmdb|@modelcontextprotocol)\//],
])('%s starts without %s', async (entry, heavy) => {
  const options = {
    bundle: true,
    splitting: true,
    write: false,
    metafile: true,
    platform: 'node',
    format: 'esm',
    outdir: 'out',
  };
  const { outputs } = (await build({ ...options, absWorkingDir: ROOT, entryPoints: [entry] })).metafile;
  const loadedWith = (name) => [
    ...Object.keys(outputs[name].inputs),
    ...outputs[name].imports
      .filter(({ kind, external }) => kind === 'import-statement' && !external)
      .flatMap(({ path }) => loadedWith(path)),
  ];
  const inputs = Object.keys(outputs)
    .filter((name) => outputs[name].entryPoint === entry)
    .flatMap(loadedWith);
  expect(inputs).toContain('protocol/connect.ts');
  expect(inputs.filter((input) => heavy.test(input))).toEqual([]);
});
