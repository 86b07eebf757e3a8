import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { type Problem, SkillgestureError } from '../../protocol/errors.ts';
import { ConfigFile } from '../configs/config-file.ts';
import { followLinks } from '../configs/text-file.ts';
import { isInside } from '../folders/find.ts';
import { toProblem } from '../folders/problems.ts';
import { clockTickMs, fileStamp } from '../folders/stats.ts';
import { checkoutWorkspace, type Place } from '../registry/precedence.ts';
import { conceal } from '../secrets/conceal.ts';
import { ANYONE, recordId } from '../store/records.ts';
import type { Links } from './links.ts';
import { mapInTurns } from './pacing.ts';
import type { ServerRecord, ServerTable } from './records.ts';

const CACHED_FILES = 64;

/** While the files stay as they are, it is mostly the same object, so what was worked out from it can be kept. */
export interface Ambient {
  /** By name. */
  records: ReadonlyMap<string, ServerRecord>;
  problems: Problem[];
}

const NONE: Ambient = { records: new Map(), problems: [] };

/** A checkout may be a stranger's, and its config a link to one of the user's own files. */
export function refuseLinkOut(path: string, root: string): void {
  if (isInside(followLinks(root), followLinks(path))) return;
  const message = `${path} is a link that leads out of ${root}, so it was not used. Name the file in the command to use it.`;
  throw new SkillgestureError('INVALID_CONFIG', message);
}

/** The `.mcp.json` files from a folder up to the top of its checkout, nearest first. */
export function projectFilesOf({ folder, checkout }: Place): string[] {
  const files: string[] = [];
  for (let at = folder; at && checkout && at.length >= checkout.length; at = dirname(at)) {
    files.push(join(at, '.mcp.json'));
    if (at === checkout) break;
  }
  return files;
}

/** The entries of the project's `.mcp.json`. Each call looks at the file, so they are never stale. */
export class AmbientServers {
  private readonly cache = new LRUCache<string, { found: Ambient; stamp: string }>({ max: CACHED_FILES });

  constructor(
    private readonly table: ServerTable,
    private readonly links: Links,
  ) {}

  async at(place: Place): Promise<Ambient> {
    let all = NONE;
    for (const path of projectFilesOf(place)) {
      const found = await this.read(path, place.checkout ?? '');
      if (all === NONE) all = found;
      else if (found !== NONE) {
        all = { records: new Map([...found.records, ...all.records]), problems: [...all.problems, ...found.problems] };
      }
    }
    return all;
  }

  private async read(path: string, checkout: string): Promise<Ambient> {
    try {
      const stats = statSync(path, { throwIfNoEntry: false });
      if (!stats) return NONE;
      const stamp = `${checkout}:${fileStamp(stats)}:${this.links.revision}`;
      const cached = this.cache.get(path);
      if (cached?.stamp === stamp) return cached.found;
      refuseLinkOut(path, checkout);
      const found = await this.recordsOf(await ConfigFile.read({ path }), checkout);
      // Within one tick of the file system's clock, a second edit may leave the stamp as it is.
      const isSettled =
        Date.now() - stats.ctimeMs > Math.max(50, clockTickMs(stats)) &&
        !found.problems.some(({ code }) => code === 'SECRET_UNAVAILABLE');
      if (isSettled) this.cache.set(path, { found, stamp });
      return found;
    } catch (error) {
      return { ...NONE, problems: [toProblem(error, path)] };
    }
  }

  private async recordsOf(config: ConfigFile, checkout: string): Promise<Ambient> {
    const { path, target: file, stats } = config.file;
    const { entries, refused } = config.servers();
    const problems = [...refused.values()];
    // Read back, an exported entry would shadow the record that it came from.
    const exported = this.links.writtenInto(file);
    const records = await mapInTurns(entries, ([name, entry]): ServerRecord[] => {
      const slot = {
        workspace: checkoutWorkspace(checkout),
        user: ANYONE,
        group: '',
        name,
        source: 'filesystem',
      } as const;
      const concealed = conceal(entry);
      try {
        const fields = { template: concealed.template, digest: this.table.digestOf(concealed), since: 0 };
        if (exported.has(fields.digest + name)) return [];
        // An approval follows the id, and `./start.sh` is another program in another folder.
        const id = recordId('mcp', { ...slot, workspace: path });
        const stamp = {
          id,
          revision: 1,
          version: 1,
          updatedAt: stats?.mtimeMs ?? 0,
          action: 'found',
          by: '',
          via: 'file',
        };
        return [{ ...slot, ...stamp, fields, ambient: { file, secrets: concealed.secrets } }];
      } catch (error) {
        const problem = toProblem(error, path);
        problems.push({ ...problem, message: `The server "${name}" was left out. ${problem.message}` });
        return [];
      }
    });
    return { records: new Map(records.flat().map((record) => [record.name, record])), problems };
  }
}
