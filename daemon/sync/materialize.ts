import { basename, dirname, join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { DEFAULT_GROUP } from '../../protocol/ids.ts';
import type { SyncChange, SyncReport } from '../../protocol/methods/sync.ts';
import { hashBytes, hashFiles, loadedFile } from '../folders/files.ts';
import { isInside } from '../folders/find.ts';
import { normaliseSkillMarkdown, toSpecName } from '../folders/normalise.ts';
import { pace } from '../folders/pace.ts';
import { warning } from '../folders/problems.ts';
import type { LoadedFile } from '../folders/types.ts';
import { refOf } from '../registry/precedence.ts';
import { sameSlot } from '../store/records.ts';
import { canonicalPath, DiskSkill, inspect, isRemnant } from './disk.ts';
import { type Link, mayBeLastCopy } from './links.ts';
import { decide, type SyncPolicy } from './plan.ts';
import { describeShelf, type ResolvedSkill, slotOf } from './registry.ts';
import { type SyncEnvironment, SyncRun } from './run.ts';
import { isVacant, refuseHome } from './survey.ts';

type Policy = Pick<SyncPolicy, 'prune' | 'prefer'>;

interface Target {
  dir: string;
  skill: ResolvedSkill | undefined;
  link: Link | undefined;
}

/** Folder names for skills of every group. A skill keeps the folder that it has, so a newcomer renames nothing. */
function assignNames(skills: ResolvedSkill[], links: Map<string, Link>): Map<string, ResolvedSkill> {
  const earlier = new Map([...links].map(([name, link]) => [refOf(link.record), name]));
  const named = new Map<string, ResolvedSkill>();
  const newcomers = skills.filter((skill) => {
    const name = earlier.get(refOf(skill));
    if (name !== undefined) named.set(name, skill);
    return name === undefined;
  });
  const ungroupedFirst = newcomers.sort(
    (a, b) => Number(a.group !== DEFAULT_GROUP) - Number(b.group !== DEFAULT_GROUP),
  );
  const displaced = ungroupedFirst.filter((skill) => {
    const name = toSpecName(skill.name);
    return named.has(name) || !named.set(name, skill);
  });
  for (const skill of displaced) {
    const prefixed = toSpecName(`${skill.group}-${skill.name}`);
    named.set(named.has(prefixed) ? toSpecName(refOf(skill)) : prefixed, skill);
  }
  return named;
}

async function render(stored: LoadedFile[], skill: ResolvedSkill, name: string): Promise<LoadedFile[]> {
  const nodes = new Map(
    skill.subskills.map(({ entry, id, description }) => [entry, { name: toSpecName(id), description }]),
  );
  const main = stored.find(({ path }) => path === 'SKILL.md') ?? stored.find(({ path }) => /^skill\.md$/i.test(path));
  if (main) nodes.set(main.path, { name, description: skill.description });
  const files: LoadedFile[] = [];
  const offFolders = skill.subskills.filter(({ off }) => off).map(({ entry }) => dirname(entry));
  for (const file of stored.filter(({ path }) => !offFolders.some((folder) => isInside(folder, path)))) {
    const node = nodes.get(file.path);
    const bytes = node ? await normaliseSkillMarkdown(file.bytes, node) : file.bytes;
    const path = node ? file.path.replace(/[^/]+$/, 'SKILL.md') : file.path;
    files.push(bytes === file.bytes ? { ...file, path } : loadedFile(path, bytes, file.executable));
  }
  return files;
}

/** Changes whenever what `render` would write does. */
function fingerprintOf(skill: ResolvedSkill): string {
  const subskills = skill.subskills.map(({ description, off }) => [description, off]);
  return hashBytes(JSON.stringify([refOf(skill), skill.contentHash, skill.description, subskills]));
}

/** A folder that materialize did not write is never written or removed, whatever the flags. */
async function checkForeign(
  run: SyncRun,
  skill: ResolvedSkill,
  dir: string,
  disk: DiskSkill | undefined,
): Promise<void> {
  const { registry } = run.env;
  const hash = await disk?.contentHash(undefined);
  if (
    hash === skill.contentHash ||
    hash === hashFiles(await render(await registry.files(skill), skill, basename(dir)))
  ) {
    return run.unchanged(describeShelf(skill));
  }
  const message = `Materialize did not write this, so ${refOf(skill)} was not written over it. Move it aside.`;
  throw new SkillgestureError('VERSION_CONFLICT', message);
}

/**
 * The link of a pull that has since moved the folder on, or of a push to the skill. No link with other content outlasts
 * a write by materialize, so any that the folder has is newer than its own.
 */
function syncedSince({ links, registry }: SyncEnvironment, { dir, skill, link }: Target): Link | undefined {
  const isOfSkill = (other: Link): boolean =>
    other.registry === registry.id && [skill, link?.record].some((own) => own && sameSlot(own, other.record));
  const synced = links.get(dir)?.find((other) => !other.materialized && (other.written || isOfSkill(other)));
  return link && synced?.diskHash !== link.diskHash ? synced : undefined;
}

/** Whether the folder holds only what the skill does, perhaps with files that were emptied. */
async function holdsNothingNew(
  disk: DiskSkill,
  skill: ResolvedSkill | undefined,
  wanted: LoadedFile[],
): Promise<boolean> {
  const hash = await disk.contentHash(undefined);
  return hash === skill?.contentHash || hash === hashFiles(wanted) || isRemnant(disk, wanted);
}

async function materializeOne(run: SyncRun, target: Target, policy: Policy): Promise<void> {
  const { dir, skill, link } = target;
  const { registry } = run.env;
  const key = skill ?? link?.record;
  if (!key) return;
  const found = inspect(dir);
  const disk = found instanceof DiskSkill ? found : undefined;
  const linked = disk ? disk.folder.realDir !== dir : found === 'bare' && canonicalPath(dir) !== dir;
  if (linked || (!link && found !== 'absent' && !isVacant(dir))) return skill && checkForeign(run, skill, dir, disk);
  const synced = syncedSince(run.env, target);
  const agreed = synced ?? link;
  const sides = { disk: await disk?.fingerprint(agreed), registry: skill && fingerprintOf(skill), base: agreed?.base };
  const wanted = async (): Promise<LoadedFile[]> =>
    skill ? render(await registry.files(skill), skill, basename(dir)) : [];
  const isTouched = sides.disk !== sides.base;
  const unsynced =
    disk !== undefined &&
    (isTouched || (synced !== undefined && mayBeLastCopy(registry, synced))) &&
    !(await holdsNothingNew(disk, skill, await wanted()));
  if (disk && (policy.prefer === 'registry' || !isTouched || !unsynced)) sides.base = sides.disk;
  else if (disk && synced && synced.base === skill?.contentHash) sides.base = sides.registry;
  const { action, reason, held } = decide(sides, { ...policy, push: false, pull: true, prune: policy.prune && !!disk });
  const shelf = describeShelf(key);
  if (action === 'none' || action === 'unreadable' || reason === 'same' || reason === 'unreadable') {
    if (!disk || !link) return run.remember({ dir, drop: link });
    if (link.stamp !== disk.stamp) run.remember({ dir, add: { ...link, stamp: disk.stamp } });
    return run.unchanged(shelf);
  }
  const state = held || action === 'conflict' ? 'held' : 'done';
  const change: SyncChange = { ref: refOf(key), dir, shelf, action, reason, state };
  if (action === 'conflict') change.diff = await run.diff(wanted, disk);
  if (state === 'held') return void run.admit(change);
  const files = await wanted();
  const add = skill && {
    record: slotOf(skill),
    materialized: true,
    madeFrom: skill.contentHash,
    base: fingerprintOf(skill),
  };
  await run.writeFolder(change, { realDir: dir, disk, unsynced }, files, add);
}

/** Writes the caller's resolved skills as flat folders that any client loads. */
export async function materialize(
  env: SyncEnvironment,
  request: Policy & { root: string; dryRun: boolean },
): Promise<SyncReport> {
  const root = canonicalPath(request.root);
  refuseHome(env.home, root);
  if (inspect(root) instanceof DiskSkill) {
    throw new SkillgestureError('INVALID_FOLDER', `${request.root} is one skill's folder. Name a folder for many.`);
  }
  const run = new SyncRun(env, request.root, request.dryRun);
  const links = new Map<string, Link>();
  for (const [dir, all] of env.links.under(root)) {
    const link = all.find(({ materialized }) => materialized);
    if (link && dirname(dir) === root) links.set(basename(dir), link);
    await pace();
  }
  // A skill that is served from this very folder is already where clients will find it.
  const resolved = await env.registry.resolved((dir) => dirname(dir) === root && links.has(basename(dir)));
  const livesHere = ({ dir }: ResolvedSkill): boolean => dir !== undefined && isInside(root, dir);
  for (const skill of resolved.filter(livesHere)) run.unchanged(describeShelf(skill));
  const named = assignNames(
    resolved.filter((skill) => !livesHere(skill)),
    links,
  );
  const targets: Target[] = [];
  for (const name of [...new Set([...named.keys(), ...links.keys()])].sort()) {
    await pace();
    const [dir, skill] = [join(root, name), named.get(name)];
    if (skill && name !== skill.name && !links.has(name)) {
      const why = name === toSpecName(skill.name) ? 'clients do not accept its name' : 'another skill has its name';
      run.problem(warning(dir, `${refOf(skill)} is written as ${name}, because ${why}.`));
    }
    targets.push({ dir, skill, link: links.get(name) });
  }
  await run.each('Writing skills', targets, (target) => materializeOne(run, target, request));
  return run.finish();
}
