#!/usr/bin/env node
import { parseArgs } from 'node:util';
import { BUILD } from '../protocol/build.ts';
import { messageOf } from '../protocol/errors.ts';
import { homePath, resolveHome } from '../protocol/home.ts';
import { claimSocket } from './lifecycle/claim.ts';

const USAGE = `Usage: skillgestured [--home DIR]

Runs the Skillgesture daemon in the foreground. The shim and the CLI start it by themselves.

  --home DIR  the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)
`;

function readFlags(): { home?: string; help?: boolean; version?: boolean } {
  try {
    const options = {
      home: { type: 'string' },
      help: { type: 'boolean', short: 'h' },
      version: { type: 'boolean' },
    } as const;
    return parseArgs({ options }).values;
  } catch (error) {
    process.stderr.write(`skillgestured: ${messageOf(error)}\n\n${USAGE}`);
    return process.exit(2);
  }
}

async function serve(home: string): Promise<string> {
  const listener = await claimSocket(home);
  if (!listener) return `A daemon is already running for ${home}.\n`;
  // Only the winner of a race to start loads the rest.
  const { runDaemon } = await import('./lifecycle/run.ts');
  await runDaemon(home, listener);
  return `skillgestured ${BUILD.version} is listening on ${homePath(home, 'socket')}\n`;
}

// Whoever started the daemon stops listening to it once it is up.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const flags = readFlags();
try {
  if (flags.help) process.stdout.write(USAGE);
  else process.stdout.write(flags.version ? `${BUILD.version}\n` : await serve(resolveHome(flags.home)));
} catch (error) {
  process.stderr.write(`skillgestured: ${messageOf(error)}\n`, () => process.exit(1));
}
