import { Command } from 'commander';
import { BUILD } from '../protocol/build.ts';
import { addGroup, typedAfter } from './command.ts';
import { addDaemonCommands } from './commands/daemon.ts';
import { addMaintenanceCommands } from './commands/maintenance.ts';
import { addMcpCommands } from './commands/mcp.ts';
import { addPlaceCommands } from './commands/places.ts';
import { addEmbeddingCommands, addSearchCommand } from './commands/search.ts';
import { addSkillHistoryCommands } from './commands/skill-history.ts';
import { addSkillSyncCommands } from './commands/skill-sync.ts';
import { addSkillCommands } from './commands/skills.ts';
import { addTeamCommands } from './commands/team.ts';
import { writeOutput } from './terminal.ts';
import { commandWords } from './words.ts';

/**
 * Building every command takes longer than running a light one, so only the one that `args` name is built. If they name
 * none, all are, for the help and for "Did you mean".
 */
export function createProgram(args: string[] = []): Command {
  const program = build(commandWords(args));
  const lacksCommands = (command: Command): boolean => typedAfter.has(command) && command.commands.length === 0;
  return [program, ...program.commands].some(lacksCommands) ? build([]) : program;
}

function build(typed: string[]): Command {
  const program = new Command('skillgesture')
    .description('One local library of skills and MCP servers for every coding agent')
    .version(BUILD.version)
    .option('--home <dir>', 'the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)')
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: writeOutput,
      outputError: (text, write) => write(text.replace(/^error:/, 'skillgesture:')),
    })
    .showHelpAfterError('Add --help for the usage and an example.')
    .exitOverride();
  typedAfter.set(program, typed);
  addDaemonCommands(program);
  addGroup(
    program,
    'skills',
    'Find, store, sync and restore skills',
    addSkillCommands,
    addSearchCommand,
    addSkillSyncCommands,
    addSkillHistoryCommands,
  );
  addGroup(program, 'embeddings', 'Let search match by meaning as well as by words', addEmbeddingCommands);
  addMcpCommands(program);
  addPlaceCommands(program);
  addTeamCommands(program);
  addMaintenanceCommands(program, createProgram);
  return program;
}
