import type { SyncedRecord } from '../../../protocol/methods/server-registry.ts';
import type { ServerEntry } from '../../../protocol/server-entry.ts';
import { conceal, fill, labelsOf, MASK, placeholder } from '../../secrets/conceal.ts';
import type { Link } from '../links.ts';
import type { ServerTable } from '../records.ts';

export interface Outgoing {
  entry: ServerEntry;
  /** The labels whose values the entry carries. */
  sent: string[];
  /** The labels that it has a placeholder for, so that the record keeps its own values. */
  withheld: string[];
}

interface Push {
  entry: ServerEntry;
  /** The record to update and the link to it, unless the file's entry is to go whole. */
  base?: { record: SyncedRecord; link: Link };
  plain?: string[];
  table: Pick<ServerTable, 'digestsOf'>;
}

/**
 * The entry to push. A secret that the file has not changed since the last agreement is no part of the change, and
 * the record may hold a newer one, so it is left to the record.
 */
export function withoutUnchangedSecrets({ entry, base, plain, table }: Push): Outgoing {
  const { template, secrets } = conceal(entry, plain);
  const labels = Object.keys(secrets).filter((label) => secrets[label] !== MASK);
  if (!base || base.record.latest.error) return { entry, sent: labels, withheld: [] };

  const { record, link } = base;
  const { latest } = record;
  const stored = labelsOf(latest.template);
  const confirmed = link.sent?.registry === latest.digest ? link.sent.labels : [];
  const digests = table.digestsOf(secrets);
  const standIns = new Map<string, string>();
  for (const label of labels) {
    if (latest.secrets?.[label] === secrets[label]) continue;
    const earlier = earlierLabel(label, digests[label], link.secrets ?? {}, stored);
    if (earlier !== undefined && !confirmed.includes(earlier)) standIns.set(label, earlier);
  }
  return {
    entry: fill(template, (label) => {
      const earlier = standIns.get(label);
      return earlier === undefined ? (secrets[label] ?? MASK) : placeholder(record.name, earlier);
    }),
    sent: labels.filter((label) => !standIns.has(label)),
    withheld: [...standIns.keys()],
  };
}

/** The label that a value had at the last agreement, if the record still has a secret there. */
function earlierLabel(
  label: string,
  digest: string | undefined,
  agreed: Record<string, string>,
  stored: string[],
): string | undefined {
  // Labels such as PASSWORD_2 shift when an argument goes, on either side.
  const stem = (each: string): string => each.replace(/_\d+$/, '');
  const kin = Object.keys(agreed).filter((other) => stem(other) === stem(label));
  if (!kin.every((other) => stored.includes(other))) return undefined;
  return agreed[label] === digest ? label : kin.find((other) => agreed[other] === digest && isShift(label, other));
}

/** KEY_1 and KEY_2 are the user's own names, and a value that moves between them is a change. */
function isShift(label: string, other: string): boolean {
  return other.startsWith(`${label}_`) || label.startsWith(`${other}_`);
}
