import type { SourceMode } from '../../protocol/methods/skill-reads.ts';
import { ANYONE, GLOBAL, type Shelf, type Slot } from '../store/records.ts';
import { compareKeys } from './order.ts';

/** The workspace of MCP servers that one user has in every project. */
export const GLOBAL_USER = '_global_user';

/** Tiers are worked out for each caller and never stored. The lower number wins. */
export type Tier = 1 | 2 | 3 | 4;

/** One of the caller's folders, with all that decides what applies there. */
export interface Place {
  /** Absent for a caller on another machine. */
  folder?: string;
  /** The root of the checkout that holds `folder`, or `folder` itself. */
  checkout?: string;
  /** Writes go to the first. A second is the name that the repository had before it got a remote. */
  workspaces: [string, ...string[]];
  sharedFrom: string[];
  /** The refs associated with the folder. */
  associated: ReadonlySet<string>;
}

export interface Viewpoint {
  user: string;
  places: Place[];
}

interface Contender extends Slot {
  id: string;
  updatedAt: number;
  deleted?: true;
}

export interface Ranked<Item> {
  record: Item;
  tier: Tier;
  /** The caller's places in which it applies. */
  places: Place[];
  /** The winner of its ref, when that is another record. */
  shadowedBy?: Item;
}

export type TierRule<Item> = (record: Item, user: string, place: Place) => Tier | undefined;

/** The `workspace` of an ambient record that was found in this checkout. */
export function checkoutWorkspace(checkout: string): string {
  return `_checkout:${checkout}`;
}

export function refOf({ group, name }: Pick<Slot, 'group' | 'name'>): string {
  return group ? `${group}/${name}` : name;
}

function tierInWorkspace(record: Slot, user: string, place: Place): Tier | undefined {
  if (place.checkout !== undefined && record.workspace === checkoutWorkspace(place.checkout)) return 2;
  if (!place.workspaces.includes(record.workspace)) return undefined;
  if (record.user === ANYONE) return 2;
  return record.user === user ? 1 : undefined;
}

/** user > workspace > tenant > global. */
export function skillTier(
  record: Slot & { fields: { global: boolean } },
  user: string,
  place: Place,
): Tier | undefined {
  const own = tierInWorkspace(record, user, place);
  if (own || record.user !== ANYONE) return own;
  if (record.workspace !== GLOBAL) return place.sharedFrom.includes(record.workspace) ? 3 : undefined;
  if (record.fields.global) return 4;
  return place.associated.has(refOf(record)) ? 2 : undefined;
}

/** local > project > user > global. */
export function serverTier(record: Slot, user: string, place: Place): Tier | undefined {
  if (record.workspace === GLOBAL_USER) return record.user === user ? 3 : undefined;
  if (record.workspace === GLOBAL) return record.user === ANYONE ? 4 : undefined;
  return tierInWorkspace(record, user, place);
}

/** Every shelf from which either rule can admit a stored record, but for `GLOBAL_USER`. */
export function shelvesOf({ user, places }: Viewpoint): Shelf[] {
  const own = new Set(places.flatMap((place) => place.workspaces));
  const unpinned = new Set([...own, ...places.flatMap((place) => place.sharedFrom), GLOBAL]);
  return [
    ...[...own].map((workspace) => ({ workspace, user })),
    ...[...unpinned].map((workspace) => ({ workspace, user: ANYONE })),
  ];
}

const SOURCE_RANK: Record<SourceMode, number> = { server: 0, mirrored: 1, filesystem: 2 };

/** Zero when neither tier nor source tells two records apart. */
export function compareStanding(a: Ranked<Slot>, b: Ranked<Slot>): number {
  return a.tier - b.tier || SOURCE_RANK[a.record.source] - SOURCE_RANK[b.record.source];
}

/** A total order, so that the winner never depends on the order of writes or of reading. */
export function comparePrecedence(a: Ranked<Contender>, b: Ranked<Contender>): number {
  return compareStanding(a, b) || b.record.updatedAt - a.record.updatedAt || compareKeys(a.record.id, b.record.id);
}

/** The record's best tier over the caller's places, or nothing if it applies in none. */
export function rank<Item>(record: Item, viewpoint: Viewpoint, tierOf: TierRule<Item>): Ranked<Item> | undefined {
  let ranked: Ranked<Item> | undefined;
  for (const place of viewpoint.places) {
    const tier = tierOf(record, viewpoint.user, place);
    if (!tier) continue;
    ranked ??= { record, tier, places: [] };
    if (tier < ranked.tier) ranked.tier = tier;
    ranked.places.push(place);
  }
  return ranked;
}

/** The live records that the caller may see, best first, with all but the best of each ref marked as shadowed. */
export function resolve<Item extends Contender>(
  records: Item[],
  viewpoint: Viewpoint,
  tierOf: TierRule<Item>,
): Ranked<Item>[] {
  const visible: Ranked<Item>[] = [];
  for (const record of records) {
    const ranked = record.deleted ? undefined : rank(record, viewpoint, tierOf);
    if (ranked) visible.push(ranked);
  }
  if (visible.length < 2) return visible;
  const winners = new Map<string, Item>();
  for (const ranked of visible.sort(comparePrecedence)) {
    const winner = winners.get(refOf(ranked.record));
    if (winner) ranked.shadowedBy = winner;
    else winners.set(refOf(ranked.record), ranked.record);
  }
  return visible;
}
