import { chmod } from 'node:fs/promises';
import { messageOf, SkillgestureError } from '../../../protocol/errors.ts';
import type { ConfigReport } from '../../../protocol/methods/servers.ts';
import type { ConfigClient, ServerEntry } from '../../../protocol/server-entry.ts';
import { type ConfigFile, type ConfigLocation, editConfig } from '../../configs/config-file.ts';
import { toPlainObject } from '../../configs/entry.ts';
import { conceal } from '../../secrets/conceal.ts';
import type { Turns } from '../../sync/turns.ts';
import { groupByName, Placeholders } from '../exports.ts';
import type { Link, Links } from '../links.ts';
import { mapInTurns } from '../pacing.ts';
import type { ServerTable } from '../records.ts';
import type { ConfigBackups } from './backups.ts';
import { type Outcome, settle } from './file-side.ts';
import { type ConfigPolicy, planEntry } from './plan.ts';
import type { ServerRegistry } from './registry.ts';

/** Keeps a request to a team server well under its size limit. */
const ENTRIES_PER_REQUEST = 100;

export interface SyncParts {
  table: ServerTable;
  links: Links;
  backups: ConfigBackups;
  turns: Turns;
}

export interface SyncJob {
  location: ConfigLocation;
  /** Picks Claude Code's local scope. */
  project?: string;
  registry: ServerRegistry;
  /** Names the registry and the workspace, since links made from one mean nothing in another. */
  standpoint: string;
  policy: ConfigPolicy;
  names?: string[];
  plain?: string[];
  revealSecrets?: boolean;
  dryRun?: boolean;
}

/** Push, pull, sync, materialize and watch are all this, under their own policy. */
export async function syncConfig(parts: SyncParts, job: SyncJob): Promise<ConfigReport> {
  const { location, project, dryRun } = job;
  const context = JSON.stringify([job.standpoint, project]);
  let outcomes: Outcome[] = [];
  const { result: config, changed } = await editConfig(
    location,
    async (read) => {
      outcomes = await planFile(parts, job, read, parts.links.of(read.file.target, context));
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
      const links = parts.links.of(file.target, context);
      for (const { name, link } of outcomes) {
        if (link) links.set(name, link);
        else links.delete(name);
      }
      await parts.links.save(file.target, context, [...links.values()]);
    }
  }
  return { ...reportOf(config, outcomes), project, written: changed && !dryRun, revealed: isPrivate && !dryRun };
}

export function reportOf({ file, client }: ConfigFile, outcomes: Outcome[]): ConfigReport {
  const steps = outcomes
    .filter(({ isSilent }) => !isSilent)
    .map(({ name, action, notes }) => ({ name, action, notes }));
  const variables = outcomes.flatMap((outcome) => outcome.variables ?? []);
  return { file: file.path, client, steps, variables, written: false, revealed: false };
}

export async function planFile(
  { table }: Pick<SyncParts, 'table'>,
  job: Omit<SyncJob, 'location' | 'standpoint'>,
  config: ConfigFile,
  links: Map<string, Link>,
): Promise<Outcome[]> {
  const { entries, refused } = config.servers(job.project);
  const { revealSecrets = false, project } = job;
  const concealed = new Map(await mapInTurns([...entries], ([name, entry]) => [name, conceal(entry)] as const));
  // Real values in the file can only be compared with real values.
  const holdsSecrets = [...concealed.values()].some(({ secrets }) => Object.keys(secrets).length > 0);
  const snapshot = await job.registry('servers.snapshot', { reveal_secrets: revealSecrets || holdsSecrets });
  const records = snapshot.records.filter((record) => record.file !== config.file.target);
  const recordsByName = groupByName(records);
  const unknown = job.names?.find((name) => !recordsByName.has(name));
  if (unknown) throw new SkillgestureError('SERVER_NOT_FOUND', `There is no MCP server "${unknown}" to write.`);

  // A file that holds nothing was wiped or is being saved. That deletes nothing.
  const policy = entries.size === 0 ? { ...job.policy, prune: false } : job.policy;
  const digestOf = (entry: ServerEntry): string => table.digestOf(conceal(entry));
  const side = { config, project, policy, revealSecrets, digestOf, placeholders: new Placeholders(records) };
  const names = job.names ?? [...entries.keys(), ...refused.keys(), ...recordsByName.keys(), ...links.keys()];
  return mapInTurns([...new Set(names)].sort(), (name): Outcome => {
    const [entry, parts, link, problem] = [entries.get(name), concealed.get(name), links.get(name), refused.get(name)];
    const failed = (cause: string): Outcome => ({ name, action: 'failed', notes: [cause], link });
    const ignored: Outcome = { name, action: 'unchanged', notes: [], isSilent: true };
    if (policy.command === 'pull' && !link && !recordsByName.has(name)) return ignored;
    if (problem) return failed(`Line ${problem.line}: ${problem.message}`);
    try {
      const disk = entry && parts && { entry, digest: table.digestOf(parts) };
      const subject = { name, client: config.client, disk, link, records: recordsByName.get(name) ?? [] };
      return settle(planEntry(subject, policy), side) ?? { ...ignored, link: disk && link };
    } catch (error) {
      if (!(error instanceof SkillgestureError)) throw error;
      return failed(error.message);
    }
  });
}

async function writeToRegistry(job: SyncJob, origin: ConfigClient, outcomes: Outcome[]): Promise<void> {
  const { registry, policy } = job;
  const pushes = outcomes.flatMap((outcome) =>
    outcome.push ? [{ outcome, name: outcome.name, ...outcome.push }] : [],
  );
  for (let start = 0; start < pushes.length; start += ENTRIES_PER_REQUEST) {
    const batch = pushes.slice(start, start + ENTRIES_PER_REQUEST);
    const { servers, errors } = await registry('servers.import', {
      mcpServers: Object.fromEntries(batch.map(({ name, entry }) => [name, toPlainObject(entry)])),
      targets: Object.fromEntries(
        batch.flatMap(({ name, target }) => (target ? [[name, { id: target.id, version: target.version }]] : [])),
      ),
      scope: policy.scope ?? policy.defaultScope,
      source_mode: 'mirrored',
      origin,
      plain: job.plain,
      pending: policy.command === 'watch',
    });
    for (const { name, digest, outcome } of batch) {
      const saved = servers.find((server) => server.name === name);
      if (saved) {
        outcome.action = saved.outcome === 'unchanged' ? 'unchanged' : 'pushed';
        outcome.link = { name, id: saved.id, disk: digest, registry: saved.digest ?? '' };
        outcome.notes.push(...(saved.notes ?? []));
      } else {
        outcome.action = 'failed';
        outcome.notes.push(...errors.filter((error) => error.name === name).map((error) => error.message));
      }
    }
  }
  for (const outcome of outcomes) {
    if (!outcome.delete) continue;
    try {
      await registry('servers.delete', { server_id: outcome.delete.id, expected_version: outcome.delete.version });
      outcome.link = undefined;
    } catch (error) {
      outcome.action = 'failed';
      outcome.notes.push(messageOf(error));
    }
  }
}
