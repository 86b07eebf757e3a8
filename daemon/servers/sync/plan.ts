import type { SyncedRecord, SyncedVersion } from '../../../protocol/methods/server-registry.ts';
import type { ConfigClient, ServerEntry, ServerScope } from '../../../protocol/server-entry.ts';
import { DIALECTS } from '../../configs/dialects/index.ts';
import { meaningOf } from '../../configs/entry.ts';
import { asSeenBy } from '../../configs/write-entry.ts';
import { withRealValues } from '../../secrets/carry-over.ts';
import { labelsOf, reveal, type Secrets } from '../../secrets/conceal.ts';
import { type Decision, decide, type SyncPolicy } from '../../sync/plan.ts';
import { exportedRecord } from '../exports.ts';
import type { Link } from '../links.ts';

export interface ConfigPolicy extends SyncPolicy {
  /** What the user asked for. `import` is a push that replaces nothing, and `watch` one that nobody has seen. */
  command: 'push' | 'import' | 'watch' | 'pull' | 'sync';
  /** Where pushes go, if the user said so. */
  scope?: ServerScope;
  defaultScope: ServerScope;
  /**
   * Which entries the user stands behind: `own` leaves out those that came with an unpacked file. The others are pushed
   * as pending, unless the user approved them in the file.
   */
  vouches: 'all' | 'own' | 'none';
  /** The keys whose values the user says are no secrets. */
  plain?: string[];
  /** The tiers whose records are added to the file. */
  tiers?: ServerScope[];
}

/** All that is known of one server name. */
export interface Subject {
  name: string;
  client: ConfigClient;
  disk?: { entry: ServerEntry; secrets: Secrets; digest: string };
  /** Skillgesture wrote the entry on disk, from whichever record, and nobody has edited it. */
  isAsWritten: boolean;
  /** Best first. */
  records: SyncedRecord[];
  link?: Link;
}

export interface PlannedEntry extends Subject, Decision {
  /** What the entry is compared with. */
  record?: SyncedRecord;
  /** The record exists, but is not to be in the file. */
  isOff: boolean;
}

/** Puts one entry to the three-way planner. Does no I/O. */
export function planEntry(subject: Subject, policy: ConfigPolicy): PlannedEntry {
  const { name, client, disk } = subject;
  const record = counterpartOf(subject, policy);
  const isOff = policy.pull && record !== undefined && isSwitchedOff(subject, record);
  const link = isRemembered(subject, record, policy) ? subject.link : undefined;
  // The two sides spell an entry differently, so each is compared with what it was itself at the last agreement.
  const diskChanged = disk?.digest !== link?.disk;
  const recordChanged = record?.latest.digest !== link?.registry || (!diskChanged && link?.isStale);
  const agree =
    disk && record && ((!diskChanged && !recordChanged) || standsFor(disk.entry, name, record.latest, client));
  const isAbsent = !record || (isOff && (record.switchedOff || !agree));
  const sides = {
    disk: disk && (diskChanged && !(agree && link) ? 'disk' : 'base'),
    registry: isAbsent ? undefined : recordChanged ? 'registry' : 'base',
    base: link && 'base',
  };
  if (agree && !isAbsent) sides.registry = sides.disk;
  // To push a file that was never pushed is to say that it is right. What it replaces stays in the history.
  const prefer = policy.prefer ?? (policy.command === 'push' && !link ? 'local' : undefined);
  return { ...subject, record, isOff, ...decide(sides, { ...policy, prefer }) };
}

function counterpartOf(subject: Subject, policy: ConfigPolicy): SyncedRecord | undefined {
  const { name, client, disk, records, link } = subject;
  const linked = records.find((record) => record.id === link?.id);
  const exported = exportedRecord(records) ?? records[0];
  const offered = exported && (policy.tiers?.includes(exported.tier) ?? true) ? exported : undefined;
  if (policy.command === 'pull') return offered ?? linked;
  if (linked && (policy.scope === undefined || policy.scope === linked.tier || !disk)) return linked;
  const isSync = policy.command === 'sync';
  if (!disk) return isSync ? offered : undefined;

  const scope = policy.scope ?? policy.defaultScope;
  const mirrored = records.find((record) => record.tier === scope && record.source_mode === 'mirrored');
  if (mirrored || !isSync || !offered || link) return mirrored;
  // In another tier, a different entry of the same name is shadowing and no conflict.
  const isSame = policy.scope === undefined && standsFor(disk.entry, name, offered.latest, client);
  return offered.tier === scope || isSame ? offered : undefined;
}

function isRemembered(
  { link, records, disk }: Subject,
  record: SyncedRecord | undefined,
  policy: ConfigPolicy,
): boolean {
  const { command, prefer } = policy;
  if (!link) return false;
  if (command === 'pull') return !(prefer === 'registry' && disk && record);
  if (record) return record.id === link.id && !(command === 'push' && prefer === 'local' && disk);
  const wasDeleted = !records.some(({ id }) => id === link.id);
  return wasDeleted && (command === 'sync' || command === 'watch');
}

function isSwitchedOff({ client, records }: Subject, record: SyncedRecord): boolean {
  const { disabled, origin } = (record.approved ?? record.latest).template;
  const canHoldIt = DIALECTS[client].canDisable || origin === client;
  return record.switchedOff || (!canHoldIt && Boolean(disabled ?? records[0]?.latest.template.disabled));
}

/** Whether the file's entry says all that its client can of `version`, each secret by its value or by a stand-in. */
function standsFor(entry: ServerEntry, name: string, version: SyncedVersion, client: ConfigClient): boolean {
  const { template } = version;
  const secrets = version.secrets ?? Object.fromEntries(labelsOf(template).map((label) => [label, `unknown-${label}`]));
  const filled = meaningOf(withRealValues(entry, name, { template, secrets }));
  const real = reveal({ template, secrets });
  return filled === meaningOf(real) || filled === meaningOf(asSeenBy(real, client));
}
