import { SkillgestureError } from '../../../protocol/errors.ts';
import type { SyncedRecord, SyncedVersion } from '../../../protocol/methods/server-registry.ts';
import type { ConfigStep } from '../../../protocol/methods/servers.ts';
import type { ServerEntry } from '../../../protocol/server-entry.ts';
import type { ConfigFile } from '../../configs/config-file.ts';
import { meaningOf } from '../../configs/entry.ts';
import { unlessEmpty } from '../../configs/json-values.ts';
import { asSeenBy } from '../../configs/write-entry.ts';
import { haveSameTarget } from '../../secrets/carry-over.ts';
import { conceal, labelsOf, MASK, placeholder, type Secrets } from '../../secrets/conceal.ts';
import { isPending, type Placeholders } from '../exports.ts';
import type { Link } from '../links.ts';
import type { ServerTable } from '../records.ts';
import type { ConfigPolicy, PlannedEntry } from './plan.ts';
import { type Outgoing, withoutUnchangedSecrets } from './unchanged-secrets.ts';

/** What becomes of one name. `link` is what to remember afterwards. */
export interface Outcome extends ConfigStep {
  link?: Link;
  variables?: string[];
  /** Whether an entry that the file had is changed or removed. */
  overwrites?: boolean;
  revealed?: boolean;
  /** The command has no concern with this name. */
  isSilent?: true;
  /** Work that is left for the registry. */
  push?: Pick<Outgoing, 'entry' | 'sent'> & {
    link: Pick<Link, 'disk' | 'written' | 'secrets' | 'isStale'>;
    target?: SyncedRecord;
    pending: boolean;
  };
  delete?: SyncedRecord;
}

export interface FileSide {
  config: ConfigFile;
  project?: string;
  policy: ConfigPolicy;
  revealSecrets: boolean;
  placeholders: Placeholders;
  /** Whether the user stands behind the file's entry as it is. */
  isVouchedFor(name: string, digest: string): boolean;
  table: Pick<ServerTable, 'digestOf' | 'digestsOf'>;
}

const CONFLICTS: Partial<Record<PlannedEntry['reason'], string>> = {
  'both-added': 'The file and the registry each have an entry of their own.',
  'both-changed': 'It was changed both in the file and in the registry.',
  'changed-and-deleted': 'It was changed on one side and deleted on the other.',
};

/** Makes the entry's change to the file, in memory, and says what is left to do. Undefined if it is of no concern. */
export function settle(planned: PlannedEntry, side: FileSide): Outcome | undefined {
  const { name, disk, isAsWritten, record, link, action, reason, held } = planned;
  const outcome = (result: ConfigStep['action'], ...notes: string[]): Outcome => ({
    name,
    action: result,
    notes,
    link,
  });
  const { command, plain, push: mayPush } = side.policy;
  if (isAsWritten && mayPush && command !== 'push' && (action === 'push' || action === 'conflict')) {
    return outcome(
      'held',
      'It was written from another record, so it is not stored until you edit it or run `mcp push`.',
    );
  }
  if (action === 'conflict') {
    return outcome('conflict', `${CONFLICTS[reason]} Settle it with --prefer local or --prefer registry.`);
  }
  if (held) {
    const why = whyHeld(planned, side.policy);
    return why ? outcome('held', why) : undefined;
  }
  if (action === 'delete-registry' && record && !record.file) return { ...outcome('deleted'), delete: record };
  if (action === 'delete-disk') {
    side.config.remove(name, side.project);
    return { ...outcome('removed'), link: undefined, overwrites: true };
  }
  if (action === 'pull' && record) return pull(planned, record, side);
  if (!disk) return undefined;

  if (action === 'push' || !record) return { ...outcome('pushed'), ...push(planned, disk, side) };
  if (side.revealSecrets && !isPending(record)) return pull(planned, record, side);
  const same = link?.disk === disk.digest ? link : undefined;
  const secrets = same?.secrets ?? unlessEmpty(side.table.digestsOf(disk.secrets));
  const agreed = {
    ...outcome('unchanged'),
    link: {
      name,
      id: record.id,
      disk: disk.digest,
      registry: record.latest.digest,
      written: isAsWritten || undefined,
      secrets,
      sent: same?.sent,
    },
  };
  // Pushed by hand, an entry that a watch had picked up becomes approved, marks of `--plain` take effect, and a secret
  // that an older release did not recognise is encrypted.
  const hasOpenSecret = (): boolean =>
    Object.keys(conceal(disk.entry, record.latest.plain).secrets).length > labelsOf(record.latest.template).length;
  if (command === 'push' && (isPending(record) || plain?.length || hasOpenSecret()))
    return { ...agreed, ...push(planned, disk, side) };
  return { ...agreed, notes: notesOn(planned, record), variables: variablesIn(disk.entry, record, side) };
}

function push(
  { name, record, link, isAsWritten }: PlannedEntry,
  disk: NonNullable<PlannedEntry['disk']>,
  side: FileSide,
): Pick<Outcome, 'push' | 'notes'> {
  const { prefer, plain } = side.policy;
  // Only a pull links a file to a `server` record.
  const isOurs = record && !record.file && (record.id === link?.id || record.source_mode === 'mirrored');
  const target = isOurs ? record : undefined;
  const isVisible = target?.latest.secrets !== undefined;
  // With no edit to send, preferring the file can only mean its secrets.
  const goesWhole = prefer === 'local' && link?.disk === disk.digest && isVisible;
  const base = target && link?.id === target.id && !goesWhole ? { record: target, link } : undefined;
  const { entry, sent, withheld } = withoutUnchangedSecrets({
    entry: disk.entry,
    base,
    plain,
    table: side.table,
  });
  const isStale = isVisible && withheld.length > 0;
  const note = `The registry keeps its own ${withheld.join(', ')}, which the file did not change.`;
  return {
    notes: isStale || (withheld.length > 0 && prefer === 'local') ? [note] : [],
    push: {
      entry,
      sent,
      target,
      pending: !side.isVouchedFor(name, disk.digest),
      link: {
        disk: disk.digest,
        written: isAsWritten || undefined,
        secrets: unlessEmpty(side.table.digestsOf(disk.secrets)),
        isStale: isStale || undefined,
      },
    },
  };
}

function whyHeld({ action, reason, isOff, disk }: PlannedEntry, { command }: ConfigPolicy): string | undefined {
  if (action === 'delete-disk') {
    const remedy = command === 'watch' ? '' : ' --prune removes it from the file.';
    return `It is ${isOff ? 'switched off' : 'deleted'} in the registry.${remedy}`;
  }
  if (reason === 'added' && command !== 'sync') return undefined;
  if (action === 'push') return 'The file has changes that the registry lacks. `mcp push` sends them.';
  if (!disk && reason === 'restored')
    return 'It is gone from the file, and stays in the registry unless you pass --prune.';
  return 'The registry has changes that the file lacks. `mcp pull` writes them.';
}

function notesOn({ name, records: [winner] }: PlannedEntry, record: SyncedRecord): string[] {
  if (winner && isPending(winner)) return [`Waits for approval: skillgesture mcp approve ${name}`];
  if (!winner || winner === record) return [];
  return [
    `It is shadowed by the ${winner.tier} record ${winner.id} (${winner.source_mode}), which \`mcp pull\` writes.`,
  ];
}

function variablesIn(entry: ServerEntry, { name, latest }: SyncedRecord, side: FileSide): string[] {
  if (!side.policy.pull || labelsOf(latest.template).length === 0) return [];
  const text = JSON.stringify(entry);
  return side.placeholders.fill(name, latest).variables.filter((variable) => text.includes(`\${${variable}}`));
}

function pull(planned: PlannedEntry, record: SyncedRecord, side: FileSide): Outcome {
  const { name, client, disk, isAsWritten, link, reason } = planned;
  const notes = notesOn(planned, record);
  const version = record.approved;
  if (!version) return { name, action: 'pending', notes, link };
  const failed = (cause: string): Outcome => ({ name, action: 'failed', notes: [cause], link });
  if (version.error) return failed(version.error);

  const inFile = realValuesOf(disk?.entry, version);
  const revealed = side.revealSecrets ? version.secrets : undefined;
  const { entry, variables } = side.placeholders.fill(name, version, { ...inFile, ...revealed });
  const text = JSON.stringify(entry);
  const lost = Object.keys(inFile).find((label) => text.includes(placeholder(name, label)));
  if (lost) {
    return failed(
      `The file holds a real ${lost}, and the registry only a placeholder. Remove it from the file, or give it with \`mcp add\`.`,
    );
  }
  const labels = labelsOf(version.template);
  const stale = labels.filter(
    (label) => !revealed && inFile[label] && version.secrets && version.secrets[label] !== inFile[label],
  );
  const seen = asSeenBy(entry, client);
  if (disk && stale.length > 0 && !haveSameTarget(disk.entry, seen)) {
    return failed(
      `The registry's entry runs or connects to something else, which must not get the file's own ${stale.join(', ')}. --reveal-secrets writes it with the registry's.`,
    );
  }
  try {
    notes.push(...side.config.set(name, entry, side.project).map((warning) => `${warning}.`));
  } catch (error) {
    if (!(error instanceof SkillgestureError)) throw error;
    const isPlaceholder = variables.some((variable) => error.message.includes(variable));
    const remedy = isPlaceholder ? ' It stands for a secret: --reveal-secrets writes the value.' : '';
    return failed(`${error.message}, so it was left out.${remedy}`);
  }

  if (stale.length > 0)
    notes.push(`The file keeps its own ${stale.join(', ')}. --reveal-secrets writes the registry's.`);
  if (side.revealSecrets && variables.length > 0) notes.push('Its secrets are not yours to reveal.');
  if (reason === 'restored') notes.push('It was gone from the file, and is put back.');
  const isSame = disk !== undefined && meaningOf(seen) === meaningOf(disk.entry);
  const unseen = version.secrets ? [] : labels.filter((label) => inFile[label]);
  if (isSame && unseen.length > 0 && link?.id === record.id && link.registry !== version.digest) {
    notes.push(`The record has changed, and may hold a newer ${unseen.join(', ')} than the file, which keeps its own.`);
  }
  const written = conceal(seen);
  return {
    name,
    action: isSame ? (stale.length > 0 ? 'held' : 'unchanged') : 'pulled',
    notes,
    variables,
    overwrites: disk && !isSame,
    revealed: revealed && labels.length > 0,
    link: {
      name,
      id: record.id,
      disk: side.table.digestOf(written),
      registry: version.digest,
      written: !isSame || isAsWritten || undefined,
      secrets: unlessEmpty(side.table.digestsOf(written.secrets)),
      sent: link?.disk === disk?.digest ? link?.sent : undefined,
      isStale: stale.length > 0 || undefined,
    },
  };
}

function realValuesOf(entry: ServerEntry | undefined, { plain, secrets = {} }: SyncedVersion): Secrets {
  const found = Object.entries(entry ? conceal(entry, plain).secrets : {}).filter(([, value]) => value !== MASK);
  // Labels such as PASSWORD_2 shift when an argument goes, so a value that both sides have takes the registry's label.
  const shared = Object.entries(secrets).filter(([, secret]) => found.some(([, value]) => value === secret));
  return Object.fromEntries([...found, ...shared]);
}
