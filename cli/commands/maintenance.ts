import { type Command, InvalidArgumentError, Option } from 'commander';
import { PROFILES } from '../../protocol/hello.ts';
import { homePath, resolveTyped } from '../../protocol/home.ts';
import { formatBytes } from '../../protocol/limits.ts';
import { MANAGERS } from '../../protocol/service.ts';
import type { StoreCheck } from '../../protocol/store-check.ts';
import { addCommand, addGroup, EXIT } from '../command.ts';
import type { ServiceOptions } from '../service/install.ts';
import type { SetupOptions } from '../setup/setup.ts';
import { paint, plural } from '../terminal.ts';

const dryRunOption = (): Option => new Option('--dry-run', 'show what it would do, and change nothing');

export function addMaintenanceCommands(program: Command, programFor: (args: string[]) => Command): void {
  addCommand<SetupOptions>(program, {
    usage: 'setup [clients...]',
    summary: 'Add Skillgesture to the coding agents on this machine, and offer the background service',
    example: 'setup claude-code codex --yes',
    options: [
      new Option('-y, --yes', 'ask nothing: take the clients found and the service, but no model'),
      dryRunOption(),
      new Option('--remove', 'undo it, and keep the library').conflicts(['model', 'profile']),
      new Option('--no-service', 'leave the background service as it is'),
      new Option('--model [model]', 'also set up an embedding model, which may be a download'),
      new Option('--profile <name>', 'the tools that the agents get').choices(PROFILES),
    ],
    run: async (invocation) => (await import('../setup/setup.ts')).runSetup(invocation),
  });

  addCommand(program, {
    usage: 'doctor',
    summary: 'Check the whole installation, and say how to mend each fault. Exits 1 if there is an error',
    example: 'doctor',
    run: async ({ home, call }) => (await import('../doctor/doctor.ts')).runDoctor(home, call),
  });

  addGroup(program, 'service', 'Have systemd or launchd look after the daemon', addServiceCommands);
  addBackupCommands(program);

  addCommand(program, {
    usage: 'completion <shell> [words...]',
    summary: 'Print the completion script for bash, zsh or fish. With words, print what may complete the last',
    example: 'completion fish > ~/.config/fish/completions/skillgesture.fish',
    async run({ args: [shell = '', ...words] }) {
      const { SCRIPTS } = await import('../completion/scripts.ts');
      if (!Object.hasOwn(SCRIPTS, shell)) throw new InvalidArgumentError('The shells are bash, zsh and fish.');
      if (words.length === 0) return { data: { shell, script: SCRIPTS[shell] }, text: () => [SCRIPTS[shell]] };
      const { complete, unquoted } = await import('../completion/candidates.ts');
      const candidates = await complete(programFor, shell === 'bash' ? words.map(unquoted) : words);
      return { data: { candidates }, text: () => candidates };
    },
  });
}

function addServiceCommands(service: Command): void {
  for (const [verb, summary] of [
    ['install', 'Start the daemon at login, and again after a crash'],
    ['uninstall', 'Remove the service. Agents go back to starting the daemon themselves'],
  ] as const) {
    addCommand<ServiceOptions>(service, {
      usage: verb,
      summary,
      example: `service ${verb} --dry-run`,
      options: [dryRunOption(), new Option('--manager <name>', "instead of this system's own").choices(MANAGERS)],
      async run({ home, options }) {
        const actions = await import('../service/install.ts');
        const change = await actions[`${verb}Service`](home, options);
        const shown = options.dryRun && verb === 'install' ? change.files : [];
        return {
          data: { dryRun: Boolean(options.dryRun), ...change },
          text: () => [
            ...actions.describeServiceChange(change, options.dryRun),
            ...shown.flatMap(({ path, text }) => ['', paint('bold', path), text.trimEnd()]),
          ],
        };
      },
    });
  }
}

/** A `~` that was quoted, as in a crontab or a script, would otherwise become a folder of that name. */
function backupPath(file: string): string {
  if (file === '' || file === '-') throw new InvalidArgumentError('Name a file. A backup cannot go through a pipe.');
  return resolveTyped(file);
}

function addBackupCommands(program: Command): void {
  const contents = ({ skills, servers }: StoreCheck): string =>
    `${plural(skills, 'skill')} and ${plural(servers, 'MCP server')}`;
  const damageLines = ({ damage }: StoreCheck): string[] =>
    damage.map((fault) => `${paint('red', 'damaged')}: ${fault}`);

  addCommand<{ withKey?: boolean }>(program, {
    usage: 'backup <file>',
    summary: 'Write the whole library, with its history, to one file. Agents may go on working',
    example: 'backup ~/skills.tar.gz',
    options: [new Option('--with-key', 'include the key file, with which anyone can read the secrets')],
    async run({ home, call, args: [file = ''], options }) {
      if (file.endsWith('/'))
        throw new InvalidArgumentError(`${file} is a folder. Name a file, such as ${file}skills.tar.gz.`);
      const backup = await call('backup.create', { file: backupPath(file), withKey: options.withKey });
      const aboutKey = {
        included: 'It holds the key file, so whoever has it can read the secrets.',
        'left out': `It does not hold the key file, so its secrets are unreadable without ${homePath(home, 'key')}. --with-key includes that.`,
        unused: 'It holds no key file, as no secret has been stored.',
      };
      return {
        data: backup,
        exitCode: backup.damage.length > 0 ? EXIT.failed : EXIT.done,
        text: () => [
          `Backed up ${contents(backup)} to ${backup.file} (${formatBytes(backup.bytes)}).`,
          aboutKey[backup.key],
          ...damageLines(backup),
        ],
      };
    },
  });

  addCommand<{ force?: boolean }>(program, {
    usage: 'restore <file>',
    summary: 'Replace the library with a backup. What it replaces is kept, and can be restored in turn',
    example: 'restore ~/skills.tar.gz',
    options: [new Option('--force', 'restore a backup even though some of its files are damaged')],
    async run({ home, args: [file = ''], options }) {
      const { restoreBackup } = await import('../restore.ts');
      const restored = await restoreBackup(home, backupPath(file), Boolean(options.force));
      const withoutKey = `The backup holds no key file, so its entries are whole but for their secrets. Copy that key to ${homePath(home, 'key')}; or delete ${homePath(home, 'keyId')} and enter the secrets again.`;
      return {
        data: restored,
        text: () => [
          `Restored ${contents(restored)} from ${file}.`,
          restored.replaced && `What it replaced is in ${restored.replaced}. Restore that to go back.`,
          restored.key === 'missing' && paint('yellow', withoutKey),
          ...damageLines(restored),
        ],
      };
    },
  });
}
