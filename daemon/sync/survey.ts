import { readdirSync } from 'node:fs';
import { SkillgestureError } from '../../protocol/errors.ts';
import { isJunkName } from '../folders/exclusions.ts';
import { entryOf, isInside, type OpenFolder, openFolder, sweepFolders } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import type { LinkPolicy } from '../folders/types.ts';
import { exists } from './disk.ts';
import type { Link } from './links.ts';
import type { SyncRun } from './run.ts';

/** A linked folder in which the sweep found no skill. */
export interface Lost {
  dir: string;
  link: Link;
  /** `gone` alone can be a deletion. A `bare` folder is there without its SKILL.md. */
  state: 'gone' | 'bare' | 'unreadable';
}

export interface Survey {
  /**
   * Linked folders come first, so that a duplicate never takes a record from the folder that it belongs to.
   * `copy` is set for a folder that `materialize` wrote. `allLinks` has also those that do not apply.
   */
  found: (OpenFolder & { links: Link[]; allLinks: Link[]; copy: Link | undefined })[];
  lost: Lost[];
}

export function refuseHome(home: string, realPath: string): void {
  if (!isInside(home, realPath)) return;
  throw new SkillgestureError('INVALID_FOLDER', `${realPath} is in Skillgesture's own home. Choose another folder.`);
}

function stateOf(dir: string): Lost['state'] {
  try {
    if (!exists(dir)) return 'gone';
    return entryOf(openFolder(dir)) ? 'unreadable' : 'bare';
  } catch {
    // The sweep has reported it, or the folder above it.
    return 'unreadable';
  }
}

/** What is under `root` now, beside the links that `applies` to this command. */
export async function survey(
  run: SyncRun,
  root: { dir: string; realDir: string; policy: LinkPolicy },
  applies: (link: Link) => boolean,
): Promise<Survey> {
  const { links: table, home } = run.env;
  const linked: Survey['found'] = [];
  const unlinked: Survey['found'] = [];
  const unseen = new Map<string, Link[]>();
  for (const [dir, links] of table.under(root.realDir)) {
    unseen.set(dir, links);
    await pace();
  }
  for (const folder of exists(root.dir) ? sweepFolders(root.dir, root.policy) : []) {
    await pace();
    if (!folder) continue;
    if (!('dir' in folder)) run.problem(folder);
    // The home holds extracted and overwritten copies, which a sweep of a folder above it must not take for skills.
    else if (!isInside(home, folder.realDir) || isInside(home, root.realDir)) {
      const known = isInside(root.realDir, folder.realDir) ? unseen.get(folder.realDir) : table.get(folder.realDir);
      const links = known?.filter(applies) ?? [];
      const copy = known?.find(({ materialized }) => materialized);
      unseen.delete(folder.realDir);
      (links.length > 0 ? linked : unlinked).push(Object.assign(folder, { links, allLinks: known ?? [], copy }));
    }
  }
  const lost = [...unseen].flatMap(([dir, links]): Lost[] => {
    const link = links.find(applies);
    return link ? [{ dir, link, state: stateOf(dir) }] : [];
  });
  return { found: [...linked, ...unlinked], lost };
}

export function isVacant(dir: string): boolean {
  try {
    return !exists(dir) || readdirSync(dir).every(isJunkName);
  } catch {
    return false;
  }
}
