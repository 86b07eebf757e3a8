#!/usr/bin/env node
import { loadBundle } from '../protocol/bundle.ts';
import { onceWarm } from '../protocol/warm-up.ts';

const args = process.argv.slice(2);

// An MCP client that was given `skillgesture` as its command gets the shim, with or without the shim's flags.
const hasOnlyShimFlags = args.every(
  (arg, at) => /^--(home|profile|client|workspace|scope)(=|$)/.test(arg) || /^--\w+$/.test(args[at - 1] ?? ''),
);

if (hasOnlyShimFlags && !process.getBuiltinModule('node:tty').isatty(0)) require('./skillgesture-shim.cjs');
else {
  // A cache holds only what its first command ran, and these two have much code of their own.
  const bundle = loadBundle(
    'cli',
    ['skills', 'mcp'].find((group) => group === args[0]),
  );
  onceWarm(() => process.once('exit', bundle.cacheCode));
  bundle.run();
}
