import { CommanderError } from 'commander';
import { EXIT } from './command.ts';
import { createProgram } from './program.ts';

// A reader such as `head` may leave early.
process.stdout.on('error', () => process.exit());

createProgram()
  .parseAsync()
  .catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  });
