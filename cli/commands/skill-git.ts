import { type Command, Option } from 'commander';
import { type Problem, SkillgestureError, toWireError } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import type { GitSource, SyncReport } from '../../protocol/methods/sync.ts';
import { addCommand, whereOptions } from '../command.ts';
import { destinationOptions, dryRunOption, preferOption, pruneOption, type SyncFlags } from '../sync-options.ts';
import { present, presentAll, type Wording } from '../sync-report.ts';

const UPSTREAM: Wording = {
  push: ['updated', 'update'],
  firstPush: ['added', 'add'],
  pull: ['restored', 'restore'],
  conflict:
    'Your copies are as they were. --prefer registry keeps them; --prefer upstream replaces them, and history keeps yours.',
  held: ({ reason }) =>
    reason === 'restored' ? 'it is gone upstream; `skills update --prune` removes it' : 'your edit is kept',
};

type GitFlags = Omit<SyncFlags, 'prefer'> & { prefer?: keyof typeof SIDES };

/** Here the user's own copy is the one in the registry, and the folder is the repository's. */
const SIDES = { upstream: 'local', registry: 'registry', local: 'registry' } as const;

const preferSide = (): Option =>
  preferOption('settle conflicts for upstream, or for your copy (local or registry)').choices(Object.keys(SIDES));

/** The sources that `names` point at, each with the skills meant, or with none if the whole of it is. */
function select(
  sources: GitSource[],
  names: string[],
  urlOf: (name: string) => string | undefined,
): [GitSource, string[]?][] {
  if (names.length === 0) return sources.map((source) => [source]);
  const skillsMeant = (source: GitSource, name: string): string[] =>
    source.skills
      .filter((ref) => ref === name || ref.endsWith(`/${toId(name)}`))
      .map((ref) => ref.split('/')[1] ?? ref);
  const unknown = names.find((name) => !sources.some((s) => s.url === urlOf(name) || skillsMeant(s, name).length > 0));
  if (unknown !== undefined) {
    throw new SkillgestureError(
      'NOT_FOUND',
      `"${urlOf(unknown) ?? unknown}" is no skill or repository that \`skills add\` brought in.`,
    );
  }
  return sources.flatMap((source): [GitSource, string[]?][] => {
    if (names.some((name) => urlOf(name) === source.url)) return [[source]];
    const only = names.flatMap((name) => skillsMeant(source, name));
    return only.length > 0 ? [[source, only]] : [];
  });
}

export function addSkillGitCommands(skills: Command): void {
  addCommand<GitFlags & { ref?: string; path?: string; skill?: string[] }>(skills, {
    usage: 'add <git-url>',
    summary: "Store the skills of a git repository: a URL, a path, or GitHub's owner/repo",
    example: 'skills add anthropics/skills --skill mcp-builder --scope global',
    options: [
      new Option('--ref <ref>', 'a branch, tag or commit (default: the default branch)'),
      new Option('--path <folder>', 'only this folder of the repository'),
      new Option('--skill <names...>', 'only these skills'),
      ...destinationOptions('workspace'),
      dryRunOption(),
      preferSide(),
      ...whereOptions(),
    ],
    async run({ call, args: [address = ''], options: { ref, path, skill, scope, group, dryRun, prefer } }) {
      const { parseGitAddress, withoutCredentials } = await import('../git/address.ts');
      const { withCheckout } = await import('../git/checkout.ts');
      const typed = parseGitAddress(address, { ref, subfolder: path });
      const origin = { ...typed, url: withoutCredentials(typed.url) };
      const only = skill?.flatMap((names) => names.split(',')).filter(Boolean);
      return withCheckout(typed, async ({ problems, ...made }) => {
        const flags = { only, scope, group, dryRun, prefer: prefer && SIDES[prefer] };
        const report = await call('skills.add', { origin, ...made, ...flags });
        return present({ ...report, problems: [...report.problems, ...problems] }, UPSTREAM);
      });
    },
  });

  addCommand<GitFlags>(skills, {
    usage: 'update [names...]',
    summary: 'Fetch what changed upstream in added skills or repositories, show it and apply it',
    example: 'skills update --dry-run',
    options: [dryRunOption(), pruneOption('remove skills that are gone upstream'), preferSide(), ...whereOptions()],
    async run({ call, args: names, options: { dryRun, prune, prefer } }) {
      const { urlOf } = await import('../git/address.ts');
      const { withCheckout } = await import('../git/checkout.ts');
      const { sources } = await call('skills.sources', {});
      const reports: SyncReport[] = [];
      const problems: Problem[] = [];
      for (const [source, only] of select(sources, names, urlOf)) {
        try {
          const flags = { source: source.id, only, dryRun, prune, prefer: prefer && SIDES[prefer] };
          await withCheckout(source, async ({ problems: notFetched, ...made }) => {
            const report = await call('skills.update', { ...made, ...flags });
            reports.push({ ...report, problems: [...report.problems, ...notFetched] });
          });
        } catch (error) {
          const { code, message } = toWireError(error);
          problems.push({ severity: 'error', file: source.url, code, message });
        }
      }
      return presentAll(
        reports,
        problems,
        UPSTREAM,
        sources.length === 0 && 'No skills were added from git. See `skills add`.',
      );
    },
  });
}
