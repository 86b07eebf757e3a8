import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { parseArgs } from 'node:util';
import { build, transform } from 'esbuild';

const { outdir, version } = parseArgs({
  options: {
    outdir: { type: 'string', default: 'dist' },
    version: { type: 'string', default: JSON.parse(readFileSync('package.json', 'utf8')).version },
  },
}).values;

// All output is CommonJS: Node's loader for ES modules costs each start several milliseconds.
const output = {
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
};
const define = { __BUILD__: JSON.stringify({ version, builtAt: Date.now() }) };
const bundle = { ...output, bundle: true, mainFields: ['module', 'main'], define };

/** One file, so that upgrading the package never takes a part away from under a running daemon. */
async function buildDaemon() {
  const { outputFiles } = await build({
    ...bundle,
    entryPoints: ['daemon/main.ts'],
    write: false,
    // lmdb's JavaScript is bundled, and looks for its native part beside the installed package.
    define: { ...define, 'import.meta.url': 'lmdbUrl', 'process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED': '"true"' },
    external: ['msgpackr-extract'],
    // It reaches its own variables through `eval`, and a bundler keeps their names only in a CommonJS module.
    alias: { 'ordered-binary': createRequire(import.meta.url).resolve('ordered-binary') },
    // daemon/boot.ts compiles it as this function.
    banner: {
      js: '(function (require) { "use strict"; const lmdbUrl = require("node:url").pathToFileURL(require.resolve("lmdb")).href;',
    },
    footer: { js: '})' },
  });
  // esbuild leaves regular expressions as they are, and one letter beyond ASCII doubles the source's size in memory.
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  writeFileSync(join(outdir, 'daemon.js'), outputFiles[0].text.replace(/[\x80-\uffff]/g, escaped));
}

/** What sits behind an `import()` is a file of its own. esbuild splits only ES modules, so they are converted after. */
async function buildCli() {
  const { outputFiles } = await build({
    ...bundle,
    entryPoints: { skillgesture: 'cli/main.ts' },
    format: 'esm',
    supported: {},
    splitting: true,
    outdir,
    chunkNames: 'cli/[name]-[hash]',
    write: false,
  });
  for (const { path, text } of outputFiles) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, (await transform(text, output)).code, { mode: text.startsWith('#!') ? 0o755 : 0o644 });
  }
}

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
await Promise.all([
  build({ ...bundle, entryPoints: ['shim/main.ts'], outfile: join(outdir, 'skillgesture-shim.cjs') }),
  build({ ...bundle, entryPoints: ['daemon/boot.ts'], outfile: join(outdir, 'skillgestured.js') }),
  buildDaemon(),
  buildCli(),
]);
writeFileSync(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
