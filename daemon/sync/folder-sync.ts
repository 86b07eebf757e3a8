import { basename, dirname, join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP, toId } from '../../protocol/ids.ts';
import type { SyncReport } from '../../protocol/methods/sync.ts';
import { pace } from '../folders/pace.ts';
import { warning } from '../folders/problems.ts';
import { idCollision } from '../folders/scan.ts';
import type { LinkPolicy } from '../folders/types.ts';
import { refOf } from '../registry/precedence.ts';
import type { Shelf, Slot } from '../store/records.ts';
import { Adoption, type Destination } from './adoption.ts';
import { canonicalPath, DiskSkill, exists } from './disk.ts';
import type { Link } from './links.ts';
import { type Pair, type PairPolicy, parseSkill, settle, sidesOf } from './pair.ts';
import { describeShelf, type RecordHead, shelfKey, slotKey } from './registry.ts';
import { type SyncEnvironment, SyncRun } from './run.ts';
import { isVacant, type Lost, refuseHome, type Survey, survey } from './survey.ts';

export interface FolderSyncRequest extends PairPolicy, Destination {
  root: string;
  dryRun?: boolean;
  /** Whether a folder brings its removed record back: by default, only if it was edited since. */
  revive?: 'always' | 'never';
  /** Only the skills with these ids. */
  only?: Set<string>;
  skip?(dir: string): Promise<boolean>;
  linkPolicy?: LinkPolicy;
}

/** Pairs the skills under one folder with their records, and settles each pair. */
class FolderSync {
  private readonly listings = new Map<string, Map<string, RecordHead>>();
  private readonly dirByRecord = new Map<string, string>();
  /** Refs that have a folder here, so that no second one is made for them. */
  private readonly present = new Set<string>();
  private readonly placed = new Set<string>();
  private readonly lost: Map<string, Lost>;
  private readonly single: boolean;
  private readonly adoption: Adoption;
  private origins: Map<string, string> | undefined;

  constructor(
    private readonly run: SyncRun,
    private readonly request: FolderSyncRequest,
    private readonly realRoot: string,
    private readonly seen: Survey,
  ) {
    this.adoption = new Adoption(run.env.registry.id, request);
    this.lost = new Map(seen.lost.map((lost) => [slotKey(lost.link.record), lost]));
    this.single = seen.found[0]?.realDir === realRoot || seen.lost.some(({ dir }) => dir === realRoot);
  }

  async settleAll(): Promise<void> {
    const { run, request } = this;
    await run.each('Checking skills', this.seen.found, (folder) => this.settleFound(folder));
    const lost = [...this.lost].filter(([id]) => !this.dirByRecord.has(id)).map(([, entry]) => entry);
    await run.each('Checking missing skills', lost, (entry) => this.settleLost(entry));
    if (!request.mirror || this.single) return;
    const listings = await Promise.all(request.shelves.map((shelf) => this.recordsOf(shelf)));
    const records = listings
      .flatMap((listing) => [...listing.values()])
      .filter((record) => !this.present.has(refOf(record)) && (request.group ?? record.group) === record.group)
      .sort((a, b) => Number(a.source !== 'server') - Number(b.source !== 'server'));
    const absent = records.map((record) => ({ record, dir: request.root }));
    await run.each('Pulling skills', absent, ({ record }) => this.settleAbsent(record));
  }

  private async recordsOf(shelf: Shelf, name?: string): Promise<Map<string, RecordHead>> {
    const only = this.single ? name : undefined;
    const id = `${shelfKey(shelf)}\n${only ?? ''}`;
    let records = this.listings.get(id);
    if (!records) {
      const heads = await this.run.env.registry.list({ workspace: shelf.workspace, user: shelf.user }, only);
      records = new Map(heads.map((record) => [slotKey(record), record]));
      this.listings.set(id, records);
    }
    return records;
  }

  private async settleFound(folder: Survey['found'][number]): Promise<void> {
    const { run, request } = this;
    const { dir, realDir } = folder;
    const links = folder.links.length > 0 ? folder.links : this.adoption.linksOf(folder.copy);
    const copy = links.length > 0 ? undefined : folder.copy;
    if (request.skip && (await request.skip(dir))) return;
    let [link] = links;
    let disk: DiskSkill;
    let skill: Pair['skill'];
    try {
      disk = await DiskSkill.scan(folder, request.linkPolicy ?? {});
      if ((await disk.contentHash(link)) !== link?.diskHash) skill = await parseSkill(disk);
    } catch (error) {
      // It may be half saved. Its record is neither deleted nor pulled in beside it.
      const name = link?.record.name ?? toId(basename(dir));
      if (link) this.dirByRecord.set(slotKey(link.record), dir);
      this.present.add(`${link?.record.group ?? request.group ?? DEFAULT_GROUP}/${name}`);
      for (const [id, lost] of this.lost)
        if (!link && lost.state === 'gone') this.lost.set(id, { ...lost, state: 'unreadable' });
      if (request.only && !request.only.has(name)) return;
      throw error;
    }
    const hash = await disk.contentHash(link);
    // Only a push of this one folder, to somewhere else, says that an untouched copy is to be stored.
    const isWanted = copy && request.takeOver && this.single && !this.adoption.isOfDestination(copy);
    if (hash === copy?.diskHash && !isWanted) return this.leaveCopy(dir, copy);
    if (link && skill && skill.id !== link.diskId && skill.id !== link.record.name) link = undefined;
    const name = link?.record.name ?? skill?.id ?? '';
    const group = request.group ?? links[0]?.record.group ?? DEFAULT_GROUP;
    const origin = links[0] ?? (copy && this.adoption.staysPrivate(copy) ? copy : undefined);
    const { workspace, user } = origin?.record ?? request.shelves[0];
    const key: Slot = link?.record ?? { workspace, user, group, name, source: 'mirrored' };
    const id = slotKey(key);
    // A skill whose name was edited is a new skill, and the old one has lost its folder.
    for (const old of links.filter(({ record }) => record.name !== name && shelfKey(record) === shelfKey(key))) {
      this.lost.set(slotKey(old.record), { dir: realDir, link: old, state: 'gone' });
    }
    if (request.only && !request.only.has(name)) return;
    const takenBy = this.dirByRecord.get(id);
    if (takenBy !== undefined) return run.problem(idCollision(name, dir, takenBy));
    const moved = link ? undefined : this.lost.get(id);
    if (moved && moved.state !== 'gone' && !isVacant(moved.dir)) return run.problem(idCollision(name, dir, moved.dir));
    run.problem(...disk.listing.warnings);
    this.dirByRecord.set(id, dir);
    this.present.add(refOf(key));
    if (moved) link = this.moveLink(moved, realDir);
    const records = await this.recordsOf(key, name);
    const pair = {
      dir,
      realDir,
      disk,
      skill,
      key,
      record: records.get(id),
      link,
      copied: copy !== undefined,
      isAsWritten: this.seen.written.has(hash),
    };
    if (request.mirror && key.source === 'mirrored' && records.has(slotKey({ ...key, source: 'server' }))) {
      const advice = `To work on that one, run: skillgesture skills pull ${refOf(key)} --out ${dir}`;
      run.problem(warning(dir, `An edit made through a tool or the API shadows this folder's record. ${advice}`));
    }
    await this.settlePair(pair);
  }

  /** Stored again, it would shadow the skill that it was made from. Pulled, it would lose the header that it was given. */
  private async leaveCopy(dir: string, copy: Link): Promise<void> {
    const { record } = copy;
    this.present.add(refOf(record));
    const isOfDestination = this.adoption.isOfDestination(copy);
    const isCompared = this.request.mirror && isOfDestination;
    const current = isCompared ? (await this.recordsOf(record, record.name)).get(slotKey(record)) : undefined;
    this.run.unchanged(describeShelf(record));
    if (this.request.takeOver && !isOfDestination) {
      const message = `It is an untouched copy from ${describeShelf(record)}, and was left out. To store it, push this folder by itself.`;
      this.run.problem(warning(dir, message));
    }
    if (!current || current.contentHash === copy.madeFrom) return;
    const advice = `To bring it up to date, run: skillgesture skills materialize ${dirname(dir)}`;
    this.run.problem(warning(dir, `${refOf(record)} has changed since it was adapted for this folder. ${advice}`));
  }

  private moveLink({ dir, link }: Lost, realDir: string): Link {
    this.run.remember({ dir, drop: link });
    this.run.remember({ dir: realDir, add: link });
    return link;
  }

  private async settlePair(pair: Pair, policy: PairPolicy = this.request): Promise<void> {
    const { revive, prefer, pull, mirror } = this.request;
    const sides = await sidesOf(pair);
    if (pair.link && !pair.record && pair.disk) {
      if (revive === 'never') return;
      if (revive === 'always') sides.base = undefined;
    }
    // With nothing flowing the other way, preferring the folder means that the record is to equal it.
    if (prefer === 'local' && !pull && !mirror && revive === 'always' && pair.disk)
      sides.base = pair.record?.contentHash;
    const { disk, record, link } = pair;
    if (this.request.takeOver && prefer !== 'registry' && disk && record && !link && sides.disk !== sides.registry) {
      sides.base = record.contentHash;
      pair.replaced = await this.originOf(record);
    }
    await settle(this.run, pair, sides, policy);
  }

  /** The folder that holds, or held, the record's present content. */
  private async originOf(record: RecordHead): Promise<string> {
    if (!this.origins) {
      this.origins = new Map();
      for (const [dir, links] of this.run.env.links.under('/')) {
        for (const link of links) this.origins.set(slotKey(link.record) + link.base, dir);
        await pace();
      }
    }
    return this.origins.get(slotKey(record) + record.contentHash) ?? 'elsewhere';
  }

  private async settleLost({ dir, link, state }: Lost): Promise<void> {
    const { run, request } = this;
    const key = link.record;
    const hadFolder = this.present.has(refOf(key));
    this.present.add(refOf(key));
    if (state === 'unreadable' || (request.only && !request.only.has(key.name))) return;
    if (hadFolder) return run.remember({ dir, drop: link });
    const record = (await this.recordsOf(key, key.name)).get(slotKey(key));
    if (state === 'bare' && record && !request.pull) {
      throw new SkillgestureError('INVALID_FOLDER', `Its SKILL.md is missing, so ${refOf(key)} is left as it is.`);
    }
    // A folder with no skill left in it was wiped or unmounted; that deletes nothing.
    const prune = request.prune && state === 'gone' && this.seen.found.length > 0;
    const taken = state === 'gone' && exists(dir) && record !== undefined && request.pull && !prune;
    if (taken && this.single) return run.remember({ dir, drop: link });
    const target = taken ? this.place(key) : dir;
    if (taken) run.remember({ dir, drop: link });
    this.placed.add(target);
    const pair = { dir: target, realDir: target, disk: undefined, key, record, link };
    await this.settlePair(pair, { ...request, prune });
  }

  private async settleAbsent(record: RecordHead): Promise<void> {
    if (this.present.has(refOf(record))) return;
    this.present.add(refOf(record));
    const dir = this.place(record);
    await this.settlePair({ dir, realDir: dir, disk: undefined, key: record, record, link: undefined });
  }

  private place({ group, name }: Slot): string {
    for (let attempt = 0; ; attempt++) {
      const dir = join(this.realRoot, attempt === 0 ? name : attempt === 1 ? `${group}-${name}` : `${name}-${attempt}`);
      if (this.placed.has(dir) || !isVacant(dir) || canonicalPath(dir) !== dir) continue;
      this.placed.add(dir);
      return dir;
    }
  }
}

export async function syncFolder(env: SyncEnvironment, request: FolderSyncRequest): Promise<SyncReport> {
  const { root, follow, group } = request;
  const realRoot = canonicalPath(root);
  if (request.pull) refuseHome(env.home, realRoot);
  const run = new SyncRun(env, root, request.dryRun ?? false);
  const applies = ({ registry, materialized, record }: Link): boolean =>
    registry === env.registry.id &&
    !materialized &&
    record.source !== 'filesystem' &&
    (group ?? record.group) === record.group &&
    (follow?.some((shelf) => shelf.workspace === record.workspace && shelf.user === record.user) ?? true);
  const seen = await survey(run, { dir: root, realDir: realRoot, policy: request.linkPolicy ?? {} }, applies);
  await new FolderSync(run, request, realRoot, seen).settleAll();
  return run.finish();
}
