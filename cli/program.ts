import { Command } from 'commander';
import { BUILD } from '../protocol/build.ts';
import { addDaemonCommands } from './commands/daemon.ts';
import { addMaintenanceCommands } from './commands/maintenance.ts';
import { addMcpCommands } from './commands/mcp.ts';
import { addPlaceCommands } from './commands/places.ts';
import { addSearchCommands } from './commands/search.ts';
import { addSkillHistoryCommands } from './commands/skill-history.ts';
import { addSkillSyncCommands } from './commands/skill-sync.ts';
import { addSkillCommands } from './commands/skills.ts';
import { addTeamCommands } from './commands/team.ts';

export function createProgram(): Command {
  const program = new Command('skillgesture')
    .description('One local library of skills and MCP servers for every coding agent')
    .version(BUILD.version)
    .option('--home <dir>', 'the library (default: $SKILLGESTURE_HOME, else ~/.skillgesture)')
    .option('--json', 'print the result as JSON')
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(text.replace(/^error:/, 'skillgesture:')) })
    .showHelpAfterError('Add --help for the usage and an example.')
    .exitOverride();
  addDaemonCommands(program);
  const skills = program.command('skills').description('Find, store, sync and restore skills');
  addSkillCommands(skills);
  addSearchCommands(program, skills);
  addSkillSyncCommands(skills);
  addSkillHistoryCommands(skills);
  addMcpCommands(program);
  addPlaceCommands(program);
  addTeamCommands(program);
  addMaintenanceCommands(program);
  return program;
}
