import { type Command, Option } from 'commander';
import type { SkillScope } from '../../protocol/hello.ts';
import { formatBytes } from '../../protocol/limits.ts';
import type { Candidate, SkillEntry } from '../../protocol/methods/skill-reads.ts';
import { addCommand, EXIT, scopeOption, whereOptions, workspaceOption } from '../command.ts';
import { paint, plural, problemLine, table } from '../terminal.ts';
import { refText } from './skill-history.ts';

const OUTCOME_COLOURS = {
  wins: 'green',
  shadowed: 'yellow',
  off: 'red',
  removed: 'red',
  'not-applicable': 'dim',
} as const;

export function addSkillCommands(skills: Command): void {
  addCommand<{ showShadowed?: boolean; showDisabled?: boolean }>(skills, {
    usage: 'list',
    summary: 'List the skills that apply here',
    example: 'skills list --workspace ws-platform --show-shadowed',
    options: [
      new Option('--show-shadowed', 'also list the records that lose to another'),
      new Option('--show-disabled', 'also list the skills that are switched off'),
      ...whereOptions(),
    ],
    async run({ call, options }) {
      const filter = { include_shadowed: options.showShadowed, include_disabled: options.showDisabled, limit: 500 };
      const entries: SkillEntry[] = [];
      let workspace: string | undefined;
      for (let offset: number | null = 0; offset !== null; ) {
        const page: Awaited<ReturnType<typeof call<'skills.list'>>> = await call('skills.list', { ...filter, offset });
        entries.push(...page.skills);
        ({ workspace, next_offset: offset } = page);
      }
      const text = (): string[] => [
        ...table(['SKILL', 'TIER', 'SOURCE', 'VERSION', 'DESCRIPTION'], entries.map(row)),
        `${plural(entries.length, 'skill')} in the workspace ${workspace}.${entries.length ? '' : ' Add some with `skillgesture skills push DIR`.'}`,
      ];
      return { data: { workspace, skills: entries }, text };
    },
  });

  addCommand(skills, {
    usage: 'show <name>',
    summary: 'Print a skill, with where it comes from and its files',
    example: 'skills show code-review',
    options: whereOptions(),
    async run({ call, args: [name] }) {
      const { skill } = await call('skills.get', { name, include_disabled: true });
      const files = skill.files.map(({ path, size, executable }) => [
        path,
        formatBytes(size),
        executable ? 'executable' : '',
      ]);
      return {
        data: { skill },
        text: () => [
          `${paint('bold', skill.ref)}: version ${skill.version}, ${skill.tier} tier, ${skill.source_mode}${marks(skill)}`,
          skill.description,
          skill.subskills && `Subskills: ${skill.subskills.join(', ')}`,
          skill.path && `Folder: ${skill.path}`,
          ...table(['FILE', 'SIZE', ''], files),
          '',
          skill.body.trim(),
        ],
      };
    },
  });

  addCommand(skills, {
    usage: 'explain <name>',
    summary: 'Show each record of a name, and why it wins, is shadowed, is off or does not apply here',
    example: 'skills explain code-review',
    options: whereOptions(),
    async run({ call, args: [name = ''] }) {
      const explanation = await call('skills.explain', { name });
      const { summary, candidates, problems } = explanation;
      return {
        data: explanation,
        text: () => [summary, ...candidates.flatMap(describeCandidate), ...problems.map(problemLine)],
        exitCode: candidates.length + problems.length > 0 ? EXIT.done : EXIT.failed,
      };
    },
  });

  for (const [verb, enabled] of [
    ['enable', true],
    ['disable', false],
  ] as const) {
    addCommand<{ scope?: SkillScope; workspace?: string; group?: boolean }>(skills, {
      usage: `${verb} <name>`,
      summary: `Switch a skill, subskill or group ${enabled ? 'on' : 'off'}, everywhere or in one workspace`,
      example: `skills ${verb} code-review --scope workspace`,
      options: [
        scopeOption('where (default: global, or workspace with --workspace)', ['workspace', 'global']),
        new Option('--group', 'the name is that of a group'),
        ...whereOptions(),
      ],
      async run({ call, args: [name = ''], options }) {
        const scope = options.scope ?? (options.workspace ? 'workspace' : undefined);
        const result = await call('node.setEnabled', { ref: options.group ? { groupId: name } : name, enabled, scope });
        const where = scope === 'workspace' ? ' in this workspace' : '';
        return {
          data: result,
          text: () => [`Switched ${refText(result.ref)} ${enabled ? 'on' : 'off'}${where}.`, result.note],
        };
      },
    });
  }

  addCommand<{ recursive?: boolean; remove?: boolean }>(skills, {
    usage: 'associate <name> [folder]',
    summary: 'Make a skill with global: false apply in a folder (default: this one)',
    example: 'skills associate coding/nodejs ~/projects/api --recursive',
    options: [
      new Option('-r, --recursive', 'also in its subfolders and worktrees'),
      new Option('--remove', 'take the association away'),
      workspaceOption(),
    ],
    async run({ call, args: [name = '', folder = '.'], options: { recursive, remove } }) {
      const result = await call('association.change', { name, folder, recursive, remove });
      const reach = recursive && !remove ? ', its subfolders and its worktrees' : '';
      return {
        data: result,
        text: () => [
          `${result.ref} is ${remove ? 'no longer' : 'now'} associated with ${result.folder}${reach}.`,
          result.note,
        ],
      };
    },
  });
}

function marks(entry: SkillEntry): string {
  const found = [
    entry.shadowed_by && 'shadowed',
    entry.enabled === false && 'off',
    entry.disable_model_invocation && 'manual',
  ];
  return found.some(Boolean) ? ` (${found.filter(Boolean).join(', ')})` : '';
}

function row(entry: SkillEntry): (string | number)[] {
  return [entry.ref + marks(entry), entry.tier, entry.source_mode, entry.version, entry.description];
}

function describeCandidate(candidate: Candidate): (string | false)[] {
  const { outcome, ref, tier, source_mode, version, location } = candidate;
  return [
    '',
    `${paint(OUTCOME_COLOURS[outcome], outcome)}: ${ref}, ${tier ? `${tier} tier, ` : ''}${source_mode}, version ${version}, in ${location}`,
    `  ${candidate.reason}`,
    Boolean(candidate.differs) && `  ${paint('yellow', 'This copy on disk differs from the record that shadows it.')}`,
  ];
}
