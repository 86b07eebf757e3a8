#!/usr/bin/env node
const args = process.argv.slice(2);

// An MCP client that was given `skillgesture` as its command gets the shim, with or without the shim's flags.
const hasOnlyShimFlags = args.every(
  (arg, at) => /^--(home|profile|client|workspace|scope)(=|$)/.test(arg) || /^--\w+$/.test(args[at - 1] ?? ''),
);
if (hasOnlyShimFlags && !process.stdin.isTTY) void import('../shim/run.ts').then(({ runShim }) => runShim(args));
else void import('./program.ts').then(({ runProgram }) => runProgram(args));
