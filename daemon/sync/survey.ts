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
   * `copy` is set for a folder that `materialize` wrote.
   */
  found: (OpenFolder & { links: Link[]; copy: Link | undefined })[];
  lost: Lost[];
  /** The content hashes of what Skillgesture wrote here, along any link. They still tell a folder that has been moved. */
  written: Set<string>;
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
  const written = new Set<string>();
  const noteWritten = (links: Link[] = []): void => {
    for (const link of links) if (link.written) written.add(link.diskHash);
  };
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
      noteWritten(known);
      const links = known?.filter(applies) ?? [];
      const copy = known?.find(({ materialized }) => materialized);
      unseen.delete(folder.realDir);
      (links.length > 0 ? linked : unlinked).push(Object.assign(folder, { links, copy }));
    }
  }
  const lost = [...unseen].flatMap(([dir, links]): Lost[] => {
    noteWritten(links);
    const link = links.find(applies);
    return link ? [{ dir, link, state: stateOf(dir) }] : [];
  });
  return { found: [...linked, ...unlinked], lost, written };
}

export function isVacant(dir: string): boolean {
  try {
    return !exists(dir) || readdirSync(dir).every(isJunkName);
  } catch {
    return false;
  }
}
