import { CommanderError } from 'commander';
import { EXIT } from './command.ts';
import { createProgram } from './program.ts';

// With nothing left to do, this spares Node taking its heap apart.
process.once('beforeExit', () => process.exit());

createProgram(process.argv.slice(2))
  .parseAsync()
  .catch((error: unknown) => {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  });
