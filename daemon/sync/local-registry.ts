import { SkillgestureError, toWireError } from '../../protocol/errors.ts';
import type { SkillScope } from '../../protocol/hello.ts';
import { type Caller, changeBy } from '../caller.ts';
import { hashFiles } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import type { LoadedFile } from '../folders/types.ts';
import type { Library } from '../library.ts';
import { refOf } from '../registry/precedence.ts';
import { contentOf, loadFiles } from '../skills/content.ts';
import { describeRecord, shelfFor } from '../skills/draft.ts';
import { choose, manageable, missing, parseAddress, requireManaged } from '../skills/lookup.ts';
import { putFolder } from '../skills/put.ts';
import type { SkillRecord } from '../skills/table.ts';
import { type SeenSkill, SkillView } from '../skills/view.ts';
import type { Shelf } from '../store/records.ts';
import { canonicalPath } from './disk.ts';
import {
  type ChangeOutcome,
  LOCAL_REGISTRY,
  type RecordChange,
  type RecordHead,
  type ResolvedSkill,
  type SkillRegistry,
  shelfKey,
} from './registry.ts';

/** The daemon's own store, and the ambient skills, as one caller sees them. */
export class LocalRegistry implements SkillRegistry {
  readonly id = LOCAL_REGISTRY;
  /** The state that each head was made from, so that its files are the ones that its hash names. */
  private readonly states = new WeakMap<RecordHead, SkillRecord>();

  private constructor(private readonly view: SkillView) {}

  static async open(library: Library, caller: Caller): Promise<LocalRegistry> {
    return new LocalRegistry(await SkillView.open(library, caller));
  }

  async shelves(scope: SkillScope): Promise<[Shelf, ...Shelf[]]> {
    const shelf = shelfFor(this.view, scope);
    const former = scope === 'global' ? [] : this.view.viewpoint.places[0].workspaces.slice(1);
    return [shelf, ...former.map((workspace) => ({ workspace, user: shelf.user }))];
  }

  async list(shelf: Shelf, name?: string, isWanted = (_: SkillRecord): boolean => true): Promise<RecordHead[]> {
    const { skills } = this.view.library;
    const heads: RecordHead[] = [];
    for (const records of name === undefined ? skills.byName(shelf) : [skills.named(shelf, name)]) {
      for (const record of records) if (!record.deleted && isWanted(record)) heads.push(this.head(record));
      await pace();
    }
    return heads;
  }

  async find(name: string, scope?: SkillScope): Promise<RecordHead> {
    const { view } = this;
    const address = parseAddress(view, name);
    if (address.subskillId) {
      throw new SkillgestureError('INVALID_INPUT', `A subskill travels with its skill. Name ${address.skillId}.`);
    }
    if (!scope) return this.hashedHead(requireManaged(view, address).record);
    const shelves = (await this.shelves(scope)).map(shelfKey);
    const inScope = view.records(address.skillId).filter((r) => !r.deleted && shelves.includes(shelfKey(r)));
    const best = choose(view, address, manageable(view, address, inScope));
    if (!best) throw missing(view, address);
    return this.hashedHead(best.record);
  }

  async resolved(isIgnored: (dir: string) => boolean): Promise<ResolvedSkill[]> {
    const winners = new Map<string, SeenSkill>();
    for (const seen of this.view.all()) {
      const { dir } = seen.record.fields;
      if (!winners.has(refOf(seen.record)) && !(dir && isIgnored(canonicalPath(dir))))
        winners.set(refOf(seen.record), seen);
      await pace();
    }
    const skills: ResolvedSkill[] = [];
    for (const seen of [...winners.values()].sort((a, b) => a.tier - b.tier)) {
      await pace();
      if (this.view.offReason(seen)) continue;
      const { description, subskills, dir } = seen.record.fields;
      // An ambient skill that cannot be read fails when its files are asked for, and hides no other.
      const head = await this.hashedHead(seen.record).catch(() => this.head(seen.record));
      const withOffState = subskills.map((subskill) => ({
        ...subskill,
        off: !!this.view.offReason(seen, subskill.id),
      }));
      skills.push(Object.assign(head, { description, subskills: withOffState, dir: dir && canonicalPath(dir) }));
    }
    return skills;
  }

  async files(head: RecordHead): Promise<LoadedFile[]> {
    const record = this.states.get(head);
    if (!record) throw new Error('The record was not listed by this registry');
    return loadFiles(this.view, record);
  }

  async write(changes: RecordChange[]): Promise<ChangeOutcome[]> {
    const { library } = this.view;
    const written = await library.store.write(() => changes.map((change) => this.apply(change)));
    return written.map((record) => {
      if (record instanceof SkillgestureError) return { error: toWireError(record) };
      const winner = record && this.view.rank(record) && this.view.winner(record.group, record.name);
      return winner && winner.record.id !== record.id ? { shadowedBy: describeRecord(winner) } : {};
    });
  }

  private apply({ key, expected, skill }: RecordChange): SkillRecord | SkillgestureError | undefined {
    const { library, caller } = this.view;
    const last = library.skills.at(key);
    const live = last?.deleted ? undefined : last;
    if (live?.fields.contentHash !== expected) {
      return new SkillgestureError('VERSION_CONFLICT', `${refOf(key)} changed while this command ran. Run it again.`);
    }
    if (skill) return putFolder(library, key, skill, changeBy(caller, 'push')).record;
    if (live) library.skills.remove(live, changeBy(caller, 'prune'));
    return undefined;
  }

  private head(record: SkillRecord, contentHash = record.fields.contentHash ?? record.fields.manifest): RecordHead {
    const { workspace, user, group, name, source } = record;
    const head = { workspace, user, group, name, source, contentHash };
    this.states.set(head, record);
    return head;
  }

  private async hashedHead(record: SkillRecord): Promise<RecordHead> {
    return this.head(record, record.fields.contentHash ?? hashFiles((await contentOf(this.view, record)).files));
  }
}
