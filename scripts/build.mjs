import { readFileSync, rmSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const { values } = parseArgs({
  options: {
    outdir: { type: 'string', default: 'dist' },
    version: { type: 'string', default: JSON.parse(readFileSync('package.json', 'utf8')).version },
  },
});

const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  outdir: values.outdir,
  minifyWhitespace: true,
  minifySyntax: true,
  mainFields: ['module', 'main'],
  logLevel: 'warning',
  define: { __BUILD__: JSON.stringify({ version: values.version, builtAt: Date.now() }) },
};

// ES modules, because only they split: what sits behind an `import()` costs nothing until it is used.
const splitting = {
  ...common,
  format: 'esm',
  splitting: true,
  external: ['lmdb'],
  banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
};

rmSync(values.outdir, { recursive: true, force: true });
await Promise.all([
  // One CommonJS file starts a few milliseconds sooner, and every agent waits for it.
  build({
    ...common,
    entryPoints: { 'skillgesture-shim': 'shim/main.ts' },
    format: 'cjs',
    outExtension: { '.js': '.cjs' },
  }),
  build({ ...splitting, entryPoints: { skillgesture: 'cli/main.ts' }, chunkNames: 'cli/[name]-[hash]' }),
  build({
    ...splitting,
    entryPoints: { skillgestured: 'daemon/main.ts' },
    chunkNames: 'daemon/[name]-[hash]',
  }),
]);
