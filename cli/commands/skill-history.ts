import { type Command, InvalidArgumentError, Option } from 'commander';
import type { SkillScope } from '../../protocol/hello.ts';
import type { NodeRef } from '../../protocol/methods/skill-reads.ts';
import type { HistoryEntry } from '../../protocol/methods/skill-writes.ts';
import { addCommand, numberOption, scopeOption, whereOptions } from '../command.ts';
import { shellWord } from '../doctor/finding.ts';
import { diffLines, table } from '../terminal.ts';

interface NodeOptions {
  scope?: SkillScope;
  group?: boolean;
  workspace?: string;
  remote?: string;
}

const recordOptions = (): Option[] => [
  scopeOption('the record of this scope, instead of the one that wins'),
  ...whereOptions(),
];
const nodeOptions = (): Option[] => [new Option('--group', 'the name is that of a group'), ...recordOptions()];

function target(name: string, { group, scope }: NodeOptions): { ref: NodeRef | string; scope?: SkillScope } {
  return { ref: group ? { groupId: name } : name, scope };
}

export function refText({ groupId, skillId, subskillId }: NodeRef): string {
  return [groupId, skillId, subskillId].filter(Boolean).join('/');
}

export function historyTable(history: HistoryEntry[]): string[] {
  const rows = history.map(({ version, at, by, via, action, changed }) => [
    version,
    `${at.slice(0, 19).replace('T', ' ')} UTC`,
    `${by} (${via})`,
    action,
    changed.join(', '),
  ]);
  return table(['VERSION', 'WHEN', 'WHO', 'WHAT', 'CHANGED'], rows);
}

/** A version as people type it: `3` or `v3`. */
export function versionArgument(text: string | undefined): number | undefined {
  if (text === undefined) return undefined;
  if (/^v?\d+$/.test(text)) return Number(text.replace('v', ''));
  throw new InvalidArgumentError(`"${text}" is not a version number.`);
}

export function addSkillHistoryCommands(skills: Command): void {
  addCommand<NodeOptions>(skills, {
    usage: 'history <name>',
    summary: 'List every version of a skill, with who changed what and when',
    example: 'skills history code-review',
    options: nodeOptions(),
    async run({ call, args: [name = ''], options }) {
      let page = await call('node.history', target(name, options));
      const { ref, history } = page;
      while (page.nextCursor) {
        page = await call('node.history', { ...target(name, options), cursor: page.nextCursor });
        history.push(...page.history);
      }
      return { data: { ref, history }, text: () => historyTable(history) };
    },
  });

  addCommand<NodeOptions>(skills, {
    usage: 'diff <name> [from] [to]',
    summary: 'Compare two versions of a skill (default: what the last change did)',
    example: 'skills diff code-review 2 4',
    options: recordOptions(),
    async run({ call, args: [name = '', from, to], options }) {
      const result = await call('node.diff', {
        ...target(name, options),
        from: versionArgument(from),
        to: versionArgument(to),
      });
      return {
        data: result,
        text: () =>
          result.diff ? diffLines(result.diff) : [`Versions ${result.from} and ${result.to} hold the same.`],
      };
    },
  });

  addCommand<NodeOptions & { revision?: number }>(skills, {
    usage: 'restore <name> [version]',
    summary: "Undo a skill's last edit or delete, or go back to a version",
    example: 'skills restore code-review 3',
    options: [
      numberOption('--revision <number>', 'go back to a revision, as `history --json` lists them'),
      ...nodeOptions(),
    ],
    async run({ call, args: [name = '', version], options }) {
      const result = await call('node.restore', {
        ...target(name, options),
        version: versionArgument(version),
        revision: options.revision,
      });
      const done = `${refText(result.ref)} is as it was in version ${result.restoredFrom}, and is now at version ${result.version}.`;
      return { data: result, text: () => [done, result.note] };
    },
  });

  addCommand<NodeOptions>(skills, {
    usage: 'remove <name>',
    summary: 'Remove a skill, subskill or empty group. Its history stays',
    example: 'skills remove code-review --scope global',
    options: nodeOptions(),
    async run({ call, args: [name = ''], options }) {
      const result = await call('node.delete', target(name, options));
      const flags = (['scope', 'workspace', 'remote'] as const).flatMap((flag) =>
        options[flag] ? [`--${flag}`, shellWord(options[flag])] : [],
      );
      const named = options.group ? [result.ref.groupId, '--group'] : [refText(result.ref)];
      const undo = ['skillgesture skills restore', ...named, ...flags].join(' ');
      return { data: result, text: () => [`Removed ${refText(result.ref)}. \`${undo}\` brings it back.`, result.note] };
    },
  });
}
