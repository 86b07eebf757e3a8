import { Command, CommanderError } from 'commander';
import { BUILD } from '../protocol/build.ts';
import { EXIT } from './command.ts';

type AddCommands = (program: Command, skills: Command) => void;

/** In the order of the help. Loading them all would add a fifth to the time of a light command. */
const COMMAND_SETS: (() => Promise<AddCommands>)[] = [
  async () => (await import('./commands/daemon.ts')).addDaemonCommands,
  async () => (await import('./commands/skills.ts')).addSkillCommands,
  async () => (await import('./commands/skill-history.ts')).addSkillHistoryCommands,
  async () => (await import('./commands/places.ts')).addPlaceCommands,
  async () => (await import('./commands/search.ts')).addSearchCommands,
  async () => (await import('./commands/skill-sync.ts')).addSkillSyncCommands,
  async () => (await import('./commands/mcp.ts')).addMcpCommands,
  async () => (await import('./commands/team.ts')).addTeamCommands,
  async () => (await import('./commands/maintenance.ts')).addMaintenanceCommands,
];

/** Has at least the command that `args` name, and all of them if they name none. */
export async function createProgram(args: string[] = []): Promise<Command> {
  const program = new Command('skillgesture')
    .description('One local library of skills and MCP servers for every coding agent')
    .version(BUILD.version)
    .option('--home <dir>', 'the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)')
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'skillgesture:')) })
    .showHelpAfterError('Add --help for the usage and an example.')
    .exitOverride();
  const skills = program.command('skills').description('Find, store, sync and restore skills');
  const words = args.filter((arg, at) => !arg.startsWith('-') && args[at - 1] !== '--home');
  for (const load of COMMAND_SETS) {
    (await load())(program, skills);
    const named = program.commands.find((command) => command.name() === words[0]);
    if (named && (named !== skills || skills.commands.some((command) => command.name() === words[1]))) break;
  }
  return program;
}

export async function runProgram(args: string[]): Promise<void> {
  // A reader such as `head` may leave early.
  process.stdout.on('error', () => process.exit());
  try {
    await (await createProgram(args)).parseAsync(args, { from: 'user' });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    process.exitCode = error.exitCode === 0 ? EXIT.done : EXIT.usage;
  }
}
