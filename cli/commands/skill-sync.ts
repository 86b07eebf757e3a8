import { type Command, Option } from 'commander';
import { addCommand, EXIT, scopeOption, whereOptions } from '../command.ts';
import { destinationOptions, dryRunOption, preferOption, pruneOption, type SyncFlags } from '../sync-options.ts';
import { present, presentAll, type Wording } from '../sync-report.ts';
import { plural, problemLine } from '../terminal.ts';
import { addSkillGitCommands } from './skill-git.ts';

const FOLDER: Wording = {
  push: ['pushed', 'push'],
  pull: ['pulled', 'pull'],
  conflict: 'Both sides are as they were. To settle it, add --prefer local or --prefer registry.',
  held({ action, reason, dir }) {
    if (action === 'push') return `${dir} has changes that are not pushed; \`skills push\` sends them`;
    if (action === 'delete-registry') return `${dir} is gone; \`skills push --prune\` removes the record too`;
    if (action === 'delete-disk')
      return `its record was removed; \`skills sync --auto-pull --prune\` removes ${dir} too`;
    if (reason === 'restored') return `${dir} is missing; a pull restores it, and --prune removes the record`;
    return `the registry has ${reason === 'added' ? 'it' : 'a newer version'}; \`skills sync --auto-pull\` fetches it`;
  },
};

const PUSH: Wording = {
  ...FOLDER,
  conflict:
    'Both sides are as they were. `skills push --prefer local` replaces the record; its history keeps what it held.',
};

const PULL: Wording = {
  ...FOLDER,
  conflict: 'The folder is as it was. With --prefer registry it is replaced, and a copy of it kept.',
  held: ({ dir }) => `${dir} has local edits; \`skills push\` sends them, and --prefer registry undoes them`,
};

const MATERIALIZE: Wording = {
  ...PULL,
  pull: ['written', 'write'],
  held: ({ action, dir }) =>
    action === 'delete-disk'
      ? `it no longer applies here; --prune removes ${dir}`
      : `${dir} has local edits, which are kept; --prefer registry undoes them`,
};

const pruneRecords = (): Option => pruneOption('remove the records of skills whose folders were deleted');

export function addSkillSyncCommands(skills: Command): void {
  addCommand<SyncFlags>(skills, {
    usage: 'push <dir>',
    summary: 'Store one skill, or a folder of them',
    example: 'skills push ./skills/code-review --workspace ws-platform --scope workspace',
    options: [...destinationOptions(), dryRunOption(), pruneRecords(), preferOption(), ...whereOptions()],
    async run({ call, args: [path = ''], options: { scope, group, dryRun, prune, prefer } }) {
      return present(await call('skills.push', { path, scope, group, dryRun, prune, prefer }), PUSH);
    },
  });

  addCommand<SyncFlags & { out?: string }>(skills, {
    usage: 'pull <name>',
    summary: 'Write one skill to a folder, byte for byte, and link the two',
    example: 'skills pull code-review --workspace ws-platform --out ./local/code-review',
    options: [
      new Option('--out <dir>', "the skill's folder (default: ./NAME)"),
      scopeOption('take the record of this scope, even if it is shadowed'),
      dryRunOption(),
      preferOption('with registry, replace local edits and keep a copy of them'),
      ...whereOptions(),
    ],
    async run({ call, args: [name = ''], options: { out, scope, dryRun, prefer } }) {
      return present(await call('skills.pull', { name, out, scope, dryRun, prefer }), PULL);
    },
  });

  addCommand<SyncFlags & { autoPush?: boolean; autoPull?: boolean }>(skills, {
    usage: 'sync <dir>',
    summary: 'Compare a folder of skills with the registry, and let changes flow either way',
    example: 'skills sync ./local/skills --workspace ws-platform --auto-push --auto-pull',
    options: [
      new Option('--auto-push', 'send changes made on disk'),
      new Option('--auto-pull', 'fetch changes made in the registry'),
      ...destinationOptions(),
      dryRunOption(),
      pruneOption('let deletions flow too'),
      preferOption(),
      ...whereOptions(),
    ],
    async run({ call, args: [path = ''], options }) {
      const { autoPush = false, autoPull = false, scope, group, prune, prefer } = options;
      const planOnly = !autoPush && !autoPull;
      const directions = { push: autoPush || planOnly, pull: autoPull || planOnly, dryRun: options.dryRun || planOnly };
      const report = await call('skills.sync', { path, scope, group, prune, prefer, ...directions });
      const planned = planOnly && report.changes.length > 0;
      return present(
        report,
        FOLDER,
        planned && 'Nothing was changed. Apply the plan with --auto-push, --auto-pull or both.',
      );
    },
  });

  addCommand<SyncFlags>(skills, {
    usage: 'materialize <dir>',
    summary: 'Write the skills that apply here as folders that any client loads',
    example: 'skills materialize .claude/skills --prune',
    options: [
      dryRunOption(),
      pruneOption('remove the folders that it wrote for skills that no longer apply'),
      preferOption('with registry, undo edits to folders that it wrote, and keep a copy of them'),
      ...whereOptions(),
    ],
    async run({ call, args: [path = ''], options: { dryRun, prune, prefer } }) {
      return present(await call('skills.materialize', { path, dryRun, prune, prefer }), MATERIALIZE);
    },
  });

  addCommand<SyncFlags>(skills, {
    usage: 'watch <dir>',
    summary: 'Have the daemon push a folder whenever it changes, until unwatch',
    example: 'skills watch ./local/skills --workspace ws-platform',
    options: [...destinationOptions(), pruneRecords(), ...whereOptions()],
    async run({ call, args: [path = ''], options: { scope, group, prune } }) {
      const report = await call('skills.watch', { path, scope, group, prune });
      return present(report, PUSH, `Watching ${report.path}. \`skillgesture status\` shows the last result.`);
    },
  });

  addCommand(skills, {
    usage: 'unwatch <dir>',
    summary: 'Stop watching a folder; its skills stay stored',
    example: 'skills unwatch ./local/skills',
    options: whereOptions(),
    async run({ call, args: [path = ''] }) {
      const data = await call('skills.unwatch', { path });
      return { data, text: () => [`No longer watching ${data.path}.`] };
    },
  });

  addCommand<SyncFlags>(skills, {
    usage: 'migrate-from-local [dir]',
    summary: "Copy in the skills of a folder, or of every client's folders and Claude Code's plugins",
    example: 'skills migrate-from-local ~/.claude/skills --scope user --workspace ws-platform',
    options: [
      ...destinationOptions("global for the clients' folders in your home directory, else workspace"),
      dryRunOption(),
      preferOption(),
      ...whereOptions(),
    ],
    async run({ call, args: [path], options: { scope, group, dryRun, prefer } }) {
      const { reports, problems } = await call('skills.migrate', { path, scope, group, dryRun, prefer });
      const closing = reports.length > 0 ? 'The original folders are untouched.' : 'Found no skills to copy in.';
      return presentAll(reports, problems, PUSH, closing);
    },
  });

  addSkillGitCommands(skills);

  addCommand<{ dir?: string; description?: string }>(skills, {
    usage: 'new <name>',
    summary: 'Start a skill: a folder with a valid SKILL.md',
    example: 'skills new code-review --dir .agents/skills --description "Reviews a diff. Use before a merge."',
    options: [
      new Option('--dir <dir>', 'the folder to make it in (default: this one)'),
      new Option('--description <text>', 'what it does, and when to use it'),
    ],
    async run({ call, args: [name = ''], options: { dir = '.', description } }) {
      const data = await call('skills.new', { name, parent: dir, description });
      return { data, text: () => [`Wrote ${data.file}. Edit it, then store it with \`skillgesture skills push\`.`] };
    },
  });

  addCommand<{ strict?: boolean }>(skills, {
    usage: 'validate <dir>',
    summary: 'Check skills against the Agent Skills specification',
    example: 'skills validate ./skills --strict',
    options: [new Option('--strict', 'fail on warnings too')],
    async run({ call, args: [path = ''], options }) {
      const data = await call('skills.validate', { path });
      const errors = data.problems.filter(({ severity }) => severity === 'error').length;
      const warnings = data.problems.length - errors;
      const summary = `${plural(data.checked, 'skill')} checked: ${plural(errors, 'error')}, ${plural(warnings, 'warning')}.`;
      const failed = errors > 0 || (options.strict && warnings > 0);
      return {
        data,
        text: () => [...data.problems.map(problemLine), summary],
        exitCode: failed ? EXIT.failed : EXIT.done,
      };
    },
  });
}
