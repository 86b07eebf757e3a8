import { chmod } from 'node:fs/promises';
import { SkillgestureError } from '../../../protocol/errors.ts';
import type { ConfigReport } from '../../../protocol/methods/servers.ts';
import { type ConfigFile, type ConfigLocation, editConfig } from '../../configs/config-file.ts';
import { wasUnpacked } from '../../configs/text-file.ts';
import { conceal } from '../../secrets/conceal.ts';
import type { Turns } from '../../sync/turns.ts';
import { groupByName, Placeholders } from '../exports.ts';
import type { Context, Link, Links } from '../links.ts';
import { isOwnEntry, OWN_ENTRY_NOTE } from '../own-entry.ts';
import { mapInTurns } from '../pacing.ts';
import type { ServerTable } from '../records.ts';
import type { ConfigBackups } from './backups.ts';
import { type Outcome, settle } from './file-side.ts';
import { planEntry } from './plan.ts';
import { type RegistrySide, writeToRegistry } from './registry-side.ts';

export interface SyncParts {
  table: ServerTable;
  links: Links;
  backups: ConfigBackups;
  turns: Turns;
}

export interface SyncJob extends RegistrySide, Context {
  location: ConfigLocation;
  names?: string[];
  revealSecrets?: boolean;
  dryRun?: boolean;
}

/** Push, pull, sync, materialize and watch are all this, under their own policy. */
export async function syncConfig(parts: SyncParts, job: SyncJob): Promise<ConfigReport> {
  const { location, project, dryRun } = job;
  let outcomes: Outcome[] = [];
  const { result: config, changed } = await editConfig(
    location,
    async (read) => {
      const links = parts.links.of(read.file.target, job);
      const arrived = await arrivalsIn(parts, job, read, links);
      outcomes = await planFile(parts, job, read, links, arrived);
      if (outcomes.some((outcome) => outcome.revealed)) read.isPrivate = true;
      return read;
    },
    {
      dryRun,
      // Without the key there is no backup. Entries can still be added, since that loses nothing.
      backUp: (file) =>
        parts.backups.save(file).catch((error) => {
          if (!(error instanceof SkillgestureError) || outcomes.some((outcome) => outcome.overwrites)) throw error;
        }),
    },
  );
  const { client, file, isPrivate } = config;
  if (!dryRun) {
    if (isPrivate) await chmod(file.target, 0o600);
    try {
      await writeToRegistry(job, client, outcomes);
    } finally {
      const links = parts.links.of(file.target, job);
      const replaced = new Set<string>();
      for (const { name, action, link } of outcomes) {
        if (action === 'removed' || (action === 'pulled' && link?.id !== links.get(name)?.id)) replaced.add(name);
        if (link) links.set(name, link);
        else links.delete(name);
      }
      await parts.links.save(file.target, job, links, replaced);
    }
  }
  return { ...reportOf(config, outcomes), project, written: changed && !dryRun, revealed: isPrivate && !dryRun };
}

/** Remembered before the file is written. A push of the file makes its entries the user's own. */
async function arrivalsIn(
  parts: SyncParts,
  job: SyncJob,
  config: ConfigFile,
  links: Map<string, Link>,
): Promise<Set<string>> {
  const { file } = config;
  const unlinked = wasUnpacked(file) ? config.names(job.project).filter((name) => !links.has(name)) : [];
  const arrived = new Set(job.policy.vouches === 'all' ? [] : [...parts.links.arrivedIn(file.target), ...unlinked]);
  if (!job.dryRun) await parts.links.saveArrived(file.target, [...arrived]);
  return arrived;
}

export function reportOf({ file, client }: ConfigFile, outcomes: Outcome[]): ConfigReport {
  const steps = outcomes
    .filter(({ isSilent }) => !isSilent)
    .map(({ name, action, notes }) => ({ name, action, notes }));
  const variables = outcomes.flatMap((outcome) => outcome.variables ?? []);
  return { file: file.path, client, steps, variables, written: false, revealed: false };
}

export async function planFile(
  { table, links: allLinks }: Pick<SyncParts, 'table' | 'links'>,
  job: Omit<SyncJob, 'location'>,
  config: ConfigFile,
  links = new Map<string, Link>(),
  arrived = new Set<string>(),
): Promise<Outcome[]> {
  const { entries, refused, switches } = config.servers(job.project);
  const { revealSecrets = false, project } = job;
  const concealed = new Map(await mapInTurns(entries, ([name, entry]) => [name, conceal(entry)] as const));
  // Real values in the file can only be compared with real values.
  const holdsSecrets = [...concealed.values()].some(({ secrets }) => Object.keys(secrets).length > 0);
  const snapshot = await job.registry('servers.snapshot', { reveal_secrets: revealSecrets || holdsSecrets });
  const records = snapshot.records.filter((record) => record.file !== config.file.target);
  const recordsByName = groupByName(records);
  const unknown = job.names?.find((name) => !recordsByName.has(name));
  if (unknown) throw new SkillgestureError('SERVER_NOT_FOUND', `There is no MCP server "${unknown}" to write.`);

  // A file that holds nothing was wiped or is being saved. That deletes nothing.
  const policy = entries.size === 0 ? { ...job.policy, prune: false } : job.policy;
  const ambient = snapshot.records.filter((record) => record.file === config.file.target);
  const approvedInFile = new Map(ambient.map(({ name, approved }) => [name, approved?.digest]));
  const written = allLinks.writtenInto(config.file.target, project);
  const side = {
    config,
    project,
    policy,
    revealSecrets,
    table,
    isVouchedFor: (name: string, digest: string) =>
      (policy.vouches !== 'none' && !arrived.has(name)) || approvedInFile.get(name) === digest,
    placeholders: new Placeholders(records),
  };
  const names = job.names ?? [...entries.keys(), ...refused.keys(), ...recordsByName.keys(), ...links.keys()];
  return mapInTurns([...new Set(names)].sort(), (name): Outcome => {
    const [entry, parts, link, problem] = [entries.get(name), concealed.get(name), links.get(name), refused.get(name)];
    const failed = (cause: string): Outcome => ({ name, action: 'failed', notes: [cause], link });
    const ignored: Outcome = { name, action: 'unchanged', notes: [], isSilent: true };
    if (policy.command === 'pull' && !link && !recordsByName.has(name)) return ignored;
    if (entry && isOwnEntry(entry)) return { name, action: 'unchanged', notes: [OWN_ENTRY_NOTE] };
    if (switches.has(name)) {
      const note = 'The file only switches it on or off, and that stays. Remove the switch to have the entry written.';
      return policy.pull && recordsByName.has(name)
        ? { name, action: 'held', notes: [note], link }
        : { ...ignored, link };
    }
    if (problem) return failed(`Line ${problem.line}: ${problem.message}`);
    try {
      const disk = entry && parts && { entry, secrets: parts.secrets, digest: table.digestOf(parts) };
      const isAsWritten = disk !== undefined && written.has(disk.digest + name);
      const subject = { name, client: config.client, disk, isAsWritten, link, records: recordsByName.get(name) ?? [] };
      const planned = planEntry(subject, policy);
      const outcome = settle(planned, side);
      if (outcome) return outcome;
      if (job.names && planned.isOff) return failed(`It is switched off. See \`skillgesture mcp enable ${name}\`.`);
      return { ...ignored, link: disk && link };
    } catch (error) {
      if (!(error instanceof SkillgestureError)) throw error;
      return failed(error.message);
    }
  });
}
