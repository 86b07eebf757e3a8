import type { ServerExport, SyncedRecord, SyncedVersion } from '../../protocol/methods/server-registry.ts';
import type { ServerEntry } from '../../protocol/server-entry.ts';
import { toPlainObject, withBearerHeader } from '../configs/entry.ts';
import { fill, labelsOf, placeholderNames, type Secrets } from '../secrets/conceal.ts';

export function groupByName(records: SyncedRecord[]): Map<string, SyncedRecord[]> {
  const groups = new Map<string, SyncedRecord[]>();
  for (const record of records) groups.set(record.name, [...(groups.get(record.name) ?? []), record]);
  return groups;
}

export function isPending({ latest, approved }: SyncedRecord): boolean {
  return approved?.digest !== latest.digest;
}

/** Of the records with one name, best first, the one to export: a pending record gives way to what it shadows. */
export function exportedRecord(records: SyncedRecord[]): SyncedRecord | undefined {
  return records.find((record) => record.approved);
}

/** Gives each secret a variable that no other server's secret has. */
export class Placeholders {
  private readonly owners = new Map<string, string>();

  /** `records` are sorted by name, so the same server gets the plain form each time. */
  constructor(records: SyncedRecord[]) {
    for (const { name, approved } of records) {
      for (const label of approved ? labelsOf(approved.template) : []) {
        const [variable] = placeholderNames(name, label);
        if (!this.owners.has(variable)) this.owners.set(variable, name);
      }
    }
  }

  /** The entry with `values` filled in, and a variable in place of each other secret. */
  fill(name: string, { template }: SyncedVersion, values: Secrets = {}): { entry: ServerEntry; variables: string[] } {
    const variables = new Set<string>();
    const entry = fill(template, (label) => {
      const value = values[label];
      if (value !== undefined) return value;
      const [plain, unique] = placeholderNames(name, label);
      const variable = (this.owners.get(plain) ?? name) === name ? plain : unique;
      variables.add(variable);
      return `\${${variable}}`;
    });
    return { entry, variables: [...variables] };
  }
}

export function exportServers(records: SyncedRecord[]): ServerExport {
  const result: ServerExport = { mcpServers: {}, variables: [], pending: [], errors: [] };
  const placeholders = new Placeholders(records);
  for (const [name, candidates] of groupByName(records)) {
    const [winner] = candidates;
    if (!winner || winner.switchedOff || winner.latest.template.disabled) continue;
    if (isPending(winner)) result.pending.push(name);
    const version = exportedRecord(candidates)?.approved;
    if (!version || version.template.disabled) continue;
    if (version.error) {
      result.errors.push({ name, message: version.error });
      continue;
    }
    const { entry, variables } = placeholders.fill(name, version, version.secrets);
    result.mcpServers[name] = toPlainObject(withBearerHeader(entry));
    result.variables.push(...variables);
    for (const secret of Object.values(version.secrets ?? {})) {
      result.secret_values ??= [];
      result.secret_values.push(secret);
    }
  }
  return result;
}
