import { SkillgestureError } from '../../protocol/errors.ts';
import type { SyncedRecord, SyncedVersion } from '../../protocol/methods/server-registry.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { roomFor, takePage } from '../paging.ts';
import { historyPage } from '../registry/history.ts';
import { type Catalog, scopeOf } from './catalog.ts';
import { mapInTurns } from './pacing.ts';
import { differences, mayReveal, type ServerRecord } from './records.ts';

const PROBLEMS_SHOWN = 10;

export function listServers(catalog: Catalog, args: Args<'servers.list'>): Result<'servers.list'> {
  const transport = args.transport === 'streamable-http' ? 'http' : args.transport;
  const matching = (args.name === undefined ? catalog.all() : catalog.named(args.name)).filter(
    ({ record, shadowedBy }) =>
      (args.include_shadowed || !shadowedBy) &&
      (transport === undefined || record.fields.template.transport === transport) &&
      (args.enabled === undefined || catalog.isEnabled(record) === args.enabled),
  );
  const found = catalog.ambient.problems;
  const problems =
    found.length > 0 ? found.slice(0, catalog.caller.kind === 'agent' ? PROBLEMS_SHOWN : undefined) : undefined;
  const { page, next } = takePage(
    matching.slice(args.offset),
    (ranked) => catalog.view(ranked, args.reveal_secrets),
    roomFor(catalog.caller, { problems }),
    args.limit,
  );
  return { servers: page, total_count: matching.length, next_offset: next && args.offset + page.length, problems };
}

export function getServer(catalog: Catalog, args: Args<'servers.get'>): Result<'servers.get'> {
  const ranked = catalog.find(args);
  const { record } = ranked;
  if (args.reveal_secrets) {
    if (!mayReveal(catalog.caller, record)) {
      throw new SkillgestureError(
        'FORBIDDEN',
        'Only an admin, or the user that an entry is pinned to, can reveal its secrets.',
      );
    }
    catalog.table.secretsOf(record);
  }
  const server = catalog.view(ranked, args.reveal_secrets);
  if (catalog.caller.kind === 'agent') return { server };
  const { digest } = record.fields;
  if (server.approved) return { server, digest };
  const earlier = catalog.lastApproved(record);
  const replaced = earlier
    ? { ...ranked, record: earlier }
    : catalog.named(record.name).find((other) => catalog.lastApproved(other.record) === other.record);
  return {
    server,
    digest,
    last_approved: replaced && catalog.view(replaced, args.reveal_secrets),
    changed_secrets: earlier && catalog.table.changedSecrets(record, earlier),
  };
}

export function historyOf(catalog: Catalog, args: Args<'servers.history'>): Result<'servers.history'> {
  const { record } = catalog.find(args, true);
  return {
    id: record.id,
    name: record.name,
    ...historyPage(catalog.table, record, differences, catalog.caller, args.cursor),
  };
}

export function snapshotOf(catalog: Catalog, revealSecrets = false): Promise<SyncedRecord[]> {
  const versionOf = (record: ServerRecord): SyncedVersion => {
    const { digest, template, plain } = record.fields;
    const isRevealed = revealSecrets && mayReveal(catalog.caller, record);
    return { digest, template, plain, ...(isRevealed && catalog.table.trySecretsOf(record)) };
  };
  return mapInTurns(catalog.all(), (ranked) => {
    const { record } = ranked;
    const approved = catalog.lastApproved(record);
    const latest = versionOf(record);
    return {
      id: record.id,
      name: record.name,
      tier: scopeOf(ranked),
      source_mode: record.source,
      version: record.version,
      file: record.ambient?.file,
      switchedOff: catalog.isSwitchedOff(record.name),
      latest,
      approved: approved === record ? latest : approved && versionOf(approved),
    };
  });
}
