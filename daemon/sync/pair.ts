import { basename, join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { SyncChange } from '../../protocol/methods/sync.ts';
import { isLeftOut } from '../folders/exclusions.ts';
import { byPath, hashFiles } from '../folders/files.ts';
import { warning } from '../folders/problems.ts';
import { loadListing } from '../folders/read.ts';
import { summariseSkill } from '../folders/summary.ts';
import type { LoadedFile, SkillFolder } from '../folders/types.ts';
import { refOf } from '../registry/precedence.ts';
import type { Slot } from '../store/records.ts';
import { type DiskSkill, emptiedFiles, isBlank } from './disk.ts';
import { type Link, mayBeLastCopy } from './links.ts';
import { decide, type Sides, type SyncPolicy } from './plan.ts';
import { describeShelf, type RecordHead, slotOf } from './registry.ts';
import type { SyncRun } from './run.ts';

const CONFLICT_REASONS = new Set(['both-added', 'both-changed', 'changed-and-deleted']);

/** A folder and the record that it belongs with. Either may be absent. */
export interface Pair {
  dir: string;
  realDir: string;
  disk: DiskSkill | undefined;
  /** The folder as parsed, if that has been needed yet. */
  skill?: SkillFolder;
  key: Slot;
  record: RecordHead | undefined;
  link: Link | undefined;
  replaced?: string;
  /** `materialize` made the folder from another record. */
  copied?: boolean;
  /** The folder holds just what Skillgesture wrote into it. */
  isAsWritten?: boolean;
}

export interface PairPolicy extends SyncPolicy {
  /** The folder is a checkout of someone's repository: it is never written, and git keeps its every state. */
  upstream?: boolean;
  /** The user asked for this very push: a folder with no link replaces the record of its name, and is taken as it is. */
  takeOver?: boolean;
}

export async function sidesOf({ disk, record, link }: Pair): Promise<Sides> {
  return { disk: await disk?.fingerprint(link), registry: record?.contentHash, base: link?.base };
}

/** Its warnings are about the content; those about files that were left out are the listing's. */
export async function parseSkill(disk: DiskSkill): Promise<SkillFolder> {
  return loadListing(disk.folder.dir, { ...disk.listing, warnings: [] }, await disk.files());
}

/** The id that these files will read as in this folder. */
async function idOnDisk(dir: string, files: LoadedFile[]): Promise<string> {
  const summary = await summariseSkill(dir, files, []).catch(() => undefined);
  return summary?.id ?? basename(dir);
}

async function linkAsItIs(run: SyncRun, pair: Pair, disk: DiskSkill, base: string): Promise<Link> {
  const diskHash = await disk.contentHash(pair.link);
  return {
    registry: run.env.registry.id,
    record: slotOf(pair.key),
    base,
    diskHash,
    diskId: pair.skill?.id ?? pair.link?.diskId,
    stamp: disk.stamp,
    written: pair.link?.written && diskHash === pair.link.diskHash,
  };
}

async function refuseEmptied(run: SyncRun, { dir, record, copied }: Pair, disk: DiskSkill): Promise<void> {
  const blank = (await disk.files()).filter(isBlank);
  if (blank.length === 0) return;
  const [emptied] = record ? emptiedFiles(blank, await run.env.registry.files(record)) : copied ? blank : [];
  if (!emptied) return;
  const message =
    'It is empty, as if half saved, so the skill was not pushed. `skills push` stores it; `skills pull` refills it.';
  throw new SkillgestureError('INVALID_INPUT', message, { file: join(dir, emptied.path) });
}

async function push(run: SyncRun, pair: Pair, disk: DiskSkill, change: SyncChange): Promise<void> {
  const { key, record, link } = pair;
  pair.skill ??= await parseSkill(disk);
  let { skill } = pair;
  run.problem(...skill.warnings);
  if (record && link && link.base !== link.diskHash) {
    // The reader cannot see such files on disk, so their absence from the scan is no deletion.
    const unseen = (await run.env.registry.files(record)).filter(isLeftOut);
    skill = { ...skill, files: [...skill.files, ...unseen].sort(byPath) };
  }
  const base = skill === pair.skill ? await disk.contentHash(link) : hashFiles(skill.files);
  const add = await linkAsItIs(run, pair, disk, base);
  run.writeRecord(change, { key, expected: record?.contentHash, skill }, { dir: pair.realDir, add });
}

/** Plans one pair, and carries the plan out or reports why not. */
export async function settle(run: SyncRun, pair: Pair, sides: Sides, policy: PairPolicy): Promise<void> {
  const { dir, realDir, disk, key, record, link } = pair;
  const { registry } = run.env;
  const { action, reason, held } = decide(sides, policy);
  const shelf = describeShelf(key);
  if (action === 'none' || action === 'unreadable' || reason === 'same' || reason === 'unreadable') {
    if (!disk || !record) return run.remember({ dir: realDir, drop: link });
    if (link?.stamp !== disk.stamp || link.base !== record.contentHash) {
      run.remember({ dir: realDir, add: await linkAsItIs(run, pair, disk, record.contentHash) });
    }
    return run.unchanged(shelf);
  }
  const deliberate = policy.takeOver || policy.upstream || policy.prefer === 'local';
  if (pair.isAsWritten && policy.push && !policy.takeOver && (action === 'push' || action === 'conflict')) {
    const message = `It holds what was pulled from another record, so it does not go to ${shelf} until you edit it or push it.`;
    run.problem(warning(dir, message));
    return run.unchanged(shelf);
  }
  if (action === 'push' && disk && !held && !deliberate) await refuseEmptied(run, pair, disk);
  const stored = async (): Promise<LoadedFile[]> => (record ? registry.files(record) : []);
  const state = held || action === 'conflict' ? 'held' : 'done';
  const change: SyncChange = { ref: refOf(key), dir, shelf, action, reason, state, replaced: pair.replaced };
  if (action === 'conflict' || (policy.upstream && record && disk && !held)) change.diff = await run.diff(stored, disk);
  if (policy.upstream && action === 'pull' && CONFLICT_REASONS.has(reason)) {
    // Upstream cannot be made to match, so the choice is remembered by counting its state as seen.
    const add = disk && (await linkAsItIs(run, pair, disk, await disk.contentHash(link)));
    run.remember({ dir: realDir, add, drop: link });
  }
  if (state === 'held') run.admit(change);
  else if (action === 'push' && disk) await push(run, pair, disk, change);
  else if (action === 'delete-registry') {
    run.writeRecord(change, { key, expected: record?.contentHash, skill: undefined }, { dir: realDir, drop: link });
  } else {
    const wanted = await stored();
    const add = record && { record: slotOf(key), base: record.contentHash, diskId: await idOnDisk(dir, wanted) };
    const unsynced =
      disk !== undefined &&
      (mayBeLastCopy(registry, record && link) || (await disk.contentHash(link)) !== link?.diskHash);
    await run.writeFolder(change, { realDir, disk, unsynced }, wanted, add);
  }
}
