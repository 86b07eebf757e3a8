import { basename, dirname } from 'node:path';
import type { Problem } from '../../protocol/errors.ts';
import { DEFAULT_GROUP, toId } from '../../protocol/ids.ts';
import type { TreeNode } from '../../protocol/methods/skill-reads.ts';
import { projectSkillFolders, userSkillFolders } from '../ambient/locations.ts';
import type { AmbientRoot } from '../ambient/root.ts';
import type { Caller } from '../caller.ts';
import { isInside } from '../folders/find.ts';
import type { Library } from '../library.ts';
import { compareKeys, mergeSorted } from '../registry/order.ts';
import type { CallerViewpoint } from '../registry/places.ts';
import { type Ranked, rank, refOf, resolve, skillTier } from '../registry/precedence.ts';
import { describeOff } from '../registry/switches.ts';
import { type Soon, withValue } from '../soon.ts';
import type { Shelf } from '../store/records.ts';
import { nameInTreeKey, type SkillRecord, treeKey } from './table.ts';

export type SeenSkill = Ranked<SkillRecord>;

/**
 * The skills of one caller, for the length of one call. Reads, the tree, the flat list and search all get their
 * answers from `resolve` through here, so they cannot disagree. Nothing is loaded that is not asked for.
 */
export class SkillView {
  readonly shelves: Shelf[];
  private clientFolders?: string[];

  private constructor(
    readonly library: Library,
    readonly caller: Caller,
    readonly viewpoint: CallerViewpoint,
    /** The folders on disk that hold a skill, or a problem. */
    readonly roots: AmbientRoot[],
  ) {
    this.shelves = viewpoint.shelves;
  }

  static open(library: Library, caller: Caller, sessionId?: string): Soon<SkillView> {
    const viewpoint = library.places.viewpoint(caller, sessionId);
    const found = library.ambient.rootsFor(caller, viewpoint);
    return withValue(found, (roots) => new SkillView(library, caller, viewpoint, roots));
  }

  /** The workspace that writes go to. */
  get workspace(): string {
    return this.viewpoint.places[0].workspaces[0];
  }

  /** Equal for two views with the same answers, for as long as `Store.generation` stays the same. */
  get key(): string {
    return `${this.viewpoint.key}${this.roots.map((root) => root.dir).join('\0')}`;
  }

  /** Every record of this name within the caller's reach: also tombstones, and those that do not apply here. */
  records(name: string): SkillRecord[] {
    const records: SkillRecord[] = [];
    for (const shelf of this.shelves) records.push(...this.library.skills.named(shelf, name));
    for (const root of this.roots) records.push(...(root.byName.get(name) ?? []));
    return records;
  }

  /** What the caller sees under this name, in every group, best first. */
  named(name: string): SeenSkill[] {
    return resolve(this.records(name), this.viewpoint, skillTier);
  }

  winner(group: string, name: string): SeenSkill | undefined {
    return this.named(name).find((seen) => seen.record.group === group);
  }

  rank(record: SkillRecord): SeenSkill | undefined {
    return rank(record, this.viewpoint, skillTier);
  }

  /** Everything that the caller sees, in the order of the names, shadowed records after their winner. */
  *all(fromName = ''): Generator<SeenSkill> {
    for (const buckets of this.byName(fromName, this.shelves, this.roots))
      yield* resolve(buckets.flat(), this.viewpoint, skillTier);
  }

  /** The names on some of the caller's shelves and roots, in order. */
  *names(fromName: string, shelves: Shelf[], roots: AmbientRoot[]): Generator<string> {
    for (const [records = []] of this.byName(fromName, shelves, roots)) yield nameOf(records);
  }

  /** The winners of one group, in the order of their titles. */
  *inTreeOrder(group: string, fromKey = ''): Generator<SeenSkill> {
    const stored = this.shelves.map((shelf) => this.library.skills.treeKeys(shelf, group, fromKey));
    const ambient = group === DEFAULT_GROUP ? this.roots.map((root) => skipUntil(root.treeKeys, String, fromKey)) : [];
    let last: string | undefined;
    for (const [key = ''] of mergeSorted([...stored, ...ambient], String)) {
      const winner = key === last ? undefined : this.winner(group, nameInTreeKey(key));
      last = key;
      // A shadowed record may have another title, and so another place in the order.
      if (winner && treeKey(winner.record) === key) yield winner;
    }
  }

  group(id: string): TreeNode | undefined {
    return this.library.groups.find(id);
  }

  /** Why the skill or subskill is off, as in "it is …". Nothing when it is on. */
  offReason({ record, places }: SeenSkill, subskillId?: string): string | undefined {
    if (this.group(record.group)?.enabled === false) return `in the group ${record.group}, which is switched off`;
    const { skillSwitches } = this.library;
    const skillOff = skillSwitches.offIn(refOf(record), places);
    if (skillOff) return `${subskillId ? 'under a skill that is ' : ''}${describeOff(skillOff)}`;
    const subskillOff = subskillId && skillSwitches.offIn(`${refOf(record)}/${subskillId}`, places);
    return subskillOff ? describeOff(subskillOff) : undefined;
  }

  /** Whether a model may come upon it unprompted, as in search and the instructions. */
  isOffered(seen: SeenSkill, subskillId?: string): boolean {
    return !seen.shadowedBy && !seen.record.fields.manualOnly && !this.offReason(seen, subskillId);
  }

  /** Whether the caller's client already loads this skill from its own folders. */
  isLoadedByClient({ name, workspace, fields: { dir, description } }: SkillRecord): boolean {
    const { client, locations } = this.caller.local ?? {};
    if (!dir || !client || !locations) return false;
    const [{ folder, checkout }] = this.viewpoint.places;
    this.clientFolders ??= [
      ...userSkillFolders(locations, client),
      ...(folder && checkout ? projectSkillFolders(folder, checkout, client) : []),
    ];
    // Installers link or copy one skill into the folders of several clients, and any of those may be the winner.
    const twins = this.roots
      .flatMap((root) => root.byName.get(name) ?? [])
      .filter((twin) => twin.workspace === workspace && twin.fields.description === description);
    return this.clientFolders.some((own) => twins.some((twin) => isInside(own, twin.fields.dir ?? '')));
  }

  rootOf({ fields: { dir } }: SkillRecord): AmbientRoot | undefined {
    return dir ? this.roots.find((root) => isInside(root.dir, dir)) : undefined;
  }

  /** What is wrong with the caller's ambient folders of this name. */
  problemsAbout(name: string): Problem[] {
    const isAbout = ({ file }: Problem): boolean => [file, dirname(file)].some((path) => toId(basename(path)) === name);
    return this.roots.flatMap((root) => root.problems.filter(isAbout));
  }

  /** Runs a lookup, and runs it again if the disk has changed under the ambient skill that it found. */
  async current<Found extends { record: SkillRecord } | undefined>(
    lookUp: () => Found,
    found = lookUp(),
  ): Promise<Found> {
    const root = found && this.rootOf(found.record);
    if (!found || !root || root.vouchesFor(found.record)) return found;
    await root.reread(found.record);
    return lookUp();
  }

  private byName(fromName: string, shelves: Shelf[], roots: AmbientRoot[]): Iterable<SkillRecord[][]> {
    const stored = shelves.map((shelf) => this.library.skills.byName(shelf, fromName));
    const ambient = roots.map((root) => skipUntil(root.byName.values(), nameOf, fromName));
    return mergeSorted([...stored, ...ambient], nameOf);
  }
}

function nameOf(records: SkillRecord[]): string {
  return records[0]?.name ?? '';
}

function* skipUntil<Item>(items: Iterable<Item>, keyOf: (item: Item) => string, from: string): Generator<Item> {
  for (const item of items) if (compareKeys(keyOf(item), from) >= 0) yield item;
}
