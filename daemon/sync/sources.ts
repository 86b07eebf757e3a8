import { join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import type { GitOrigin, GitSource, SyncReport } from '../../protocol/methods/sync.ts';
import { checkSkillPath, hashBytes } from '../folders/files.ts';
import { isInside } from '../folders/find.ts';
import { refOf } from '../registry/precedence.ts';
import type { Shelf } from '../store/records.ts';
import { exists } from './disk.ts';
import { type FolderSyncRequest, syncFolder } from './folder-sync.ts';
import type { Link, LinkTable } from './links.ts';
import { describeShelf, shelfKey } from './registry.ts';
import type { SyncEnvironment } from './run.ts';

/** A git repository that skills were added from. */
export interface Source {
  id: string;
  registry: string;
  origin: GitOrigin;
  shelf: Shelf;
  group?: string;
  /** The last commit that was applied in full. */
  commit: string;
  /** The ids that the user chose. Without it, skills that appear upstream are added too. */
  chosen?: string[];
  /** By the folder's path in the repository, since every update has a checkout of its own. */
  links: Record<string, Link[]>;
}

export function sourceId({ registry, origin, shelf, group }: Omit<Source, 'id' | 'commit' | 'links'>): string {
  return hashBytes(JSON.stringify([registry, origin.url, origin.subfolder, shelfKey(shelf), group])).slice(0, 12);
}

export function describeSource({ id, origin, commit, shelf, links }: Source): GitSource {
  const skills = Object.values(links).flatMap(([link]) => (link ? refOf(link.record) : []));
  return { id, ...origin, commit, shelf: describeShelf(shelf), skills: skills.sort() };
}

function linksIn(checkout: string, source: Source): LinkTable {
  const inRepository = (dir: string): string => `.${dir.slice(checkout.length)}`;
  return {
    get: (dir) => source.links[inRepository(dir)],
    under: (folder) =>
      Object.entries(source.links)
        .map(([path, links]): [string, Link[]] => [checkout + path.slice(1), links])
        .filter(([dir]) => isInside(folder, dir)),
    save: async (entries) => {
      for (const [dir, links] of entries) {
        if (links) source.links[inRepository(dir)] = links;
        else delete source.links[inRepository(dir)];
      }
    },
  };
}

/** The checkout is gone when the user reads the report, so it names places in the repository. */
function relocate(report: SyncReport, checkout: string, url: string): SyncReport {
  const place = (text: string): string => text.replaceAll(checkout, () => url);
  return {
    ...report,
    path: place(report.path),
    changes: report.changes.map((change) => ({ ...change, dir: place(change.dir) })),
    problems: report.problems.map((problem) => ({
      ...problem,
      file: place(problem.file),
      message: place(problem.message),
    })),
  };
}

export interface SourceRequest extends Pick<FolderSyncRequest, 'dryRun' | 'prefer' | 'prune' | 'revive'> {
  /** A real path. */
  checkout: string;
  commit: string;
  only?: string[];
}

/** Pushes a checkout along the source's links, and brings `source` up to date. Storing it is the caller's job. */
export async function syncSource(env: SyncEnvironment, source: Source, request: SourceRequest): Promise<SyncReport> {
  const { checkout, dryRun, prefer, prune, revive } = request;
  const { url, subfolder } = source.origin;
  if (subfolder !== undefined) checkSkillPath(subfolder);
  const root = join(checkout, subfolder ?? '');
  if (!exists(root)) throw new SkillgestureError('INVALID_FOLDER', `${url} has no folder ${subfolder} at this commit.`);
  const only = request.only?.map(toId) ?? source.chosen;
  const report = await syncFolder(
    { ...env, links: linksIn(checkout, source), diskLabel: request.commit.slice(0, 12) },
    {
      dryRun,
      prefer,
      prune,
      revive,
      root,
      shelves: [source.shelf],
      group: source.group,
      only: only && new Set(only),
      push: true,
      pull: false,
      linkPolicy: { checkout, sealed: true },
      upstream: true,
    },
  );
  const stuck =
    report.changes.some(({ action }) => action === 'conflict') ||
    report.problems.some(({ severity }) => severity === 'error');
  if (!stuck && request.only === undefined) source.commit = request.commit;
  return { ...relocate(report, checkout, url), commit: request.commit };
}
