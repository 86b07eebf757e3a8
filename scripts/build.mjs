import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { build } from 'esbuild';

const { outdir, version } = parseArgs({
  options: {
    outdir: { type: 'string', default: 'dist' },
    version: { type: 'string', default: JSON.parse(readFileSync('package.json', 'utf8')).version },
  },
}).values;

const define = { __BUILD__: JSON.stringify({ version, builtAt: Date.now() }) };

// CommonJS, because Node's loader for ES modules costs each start several milliseconds.
const common = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  format: 'cjs',
  supported: { 'dynamic-import': false },
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
  define,
};

function executable(entry, name, options) {
  return build({ ...common, entryPoints: [entry], outfile: join(outdir, name), external: ['*.cjs'], ...options });
}

/**
 * A function of `require` and `__dirname`, which protocol/bundle.ts compiles. It is one file, but for `CLI_PARTS` and
 * the diff's worker, so that an upgrade takes nothing from under a running process.
 * What sits behind an `import()` is not run until needed.
 */
async function bundle(name, { preamble = '', ...options } = {}) {
  const { outputFiles } = await build({ ...common, entryPoints: [`${name}/main.ts`], write: false, ...options });
  // esbuild leaves regular expressions as they are, and one letter beyond ASCII doubles the source's size in memory.
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const code = outputFiles[0].text.replace(/[\x80-\uffff]/g, escaped);
  writeFileSync(join(outdir, `${name}.js`), `(function (require, __dirname) { "use strict"; ${preamble}\n${code}})\n`);
}

/** Each is a file of its own, or reading it would slow every command, though few use it. */
const CLI_PARTS = [
  { imported: './check.ts', entry: 'cli/mcp/check.ts', file: 'cli-mcp-check.js' },
  { imported: '@clack/prompts', file: 'cli-prompts.js' },
  { imported: 'modern-tar/fs', file: 'cli-tar.js' },
  { imported: '@exodus/bytes/encoding-lite.js', file: 'cli-decode.js' },
];

const leanCli = {
  name: 'lean-cli',
  setup({ onResolve, onLoad }) {
    onResolve({ filter: /./ }, ({ path, importer }) => {
      const part = CLI_PARTS.find(({ imported }) => imported === path);
      if (part) return { path: `./${part.file}`, external: true };
      // commander loads it at once, for commands that are programs of their own. None of ours is.
      if (path === 'node:child_process' && importer.includes('/commander/lib/')) return { path, namespace: 'unused' };
    });
    onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

rmSync(outdir, { recursive: true, force: true });
mkdirSync(outdir, { recursive: true });
writeFileSync(join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
await Promise.all([
  // The shim needs only Node's own modules, and finds them faster without the loader of files.
  executable('shim/boot.ts', 'skillgesture-shim.cjs', {
    banner: { js: '"use strict";require=process.getBuiltinModule;' },
  }),
  executable('cli/boot.ts', 'skillgesture.js'),
  executable('daemon/boot.ts', 'skillgestured.js'),
  executable('daemon/skills/diff-worker.ts', 'diff-worker.js'),
  bundle('cli', { plugins: [leanCli] }),
  ...CLI_PARTS.map(({ imported, entry = imported, file }) => executable(entry, file)),
  bundle('shim'),
  bundle('daemon', {
    // lmdb's JavaScript is bundled, and looks for its native part beside the installed package.
    preamble: 'const lmdbUrl = require("node:url").pathToFileURL(require.resolve("lmdb")).href;',
    define: { ...define, 'import.meta.url': 'lmdbUrl', 'process.env.MSGPACKR_NATIVE_ACCELERATION_DISABLED': '"true"' },
    external: ['msgpackr-extract'],
    // It reaches its own variables through `eval`, and a bundler keeps their names only in a CommonJS module.
    alias: { 'ordered-binary': createRequire(import.meta.url).resolve('ordered-binary') },
  }),
]);
