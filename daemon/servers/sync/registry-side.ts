import { messageOf } from '../../../protocol/errors.ts';
import type { Params, Result } from '../../../protocol/methods.ts';
import type { ConfigClient } from '../../../protocol/server-entry.ts';
import { toPlainObject } from '../../configs/entry.ts';
import type { Outcome } from './file-side.ts';
import type { ConfigPolicy } from './plan.ts';

/** Keeps a request to a team server well under its size limit. */
const ENTRIES_PER_REQUEST = 100;

type RegistryMethod = 'servers.snapshot' | 'servers.import' | 'servers.delete';

/** All that a config sync needs of a registry, be it this daemon's or a team server's. */
export type ServerRegistry = <Name extends RegistryMethod>(name: Name, params: Params<Name>) => Promise<Result<Name>>;

export interface RegistrySide {
  registry: ServerRegistry;
  policy: ConfigPolicy;
}

type Push = NonNullable<Outcome['push']> & { name: string; outcome: Outcome };

/** Does the work that `outcomes` leave for the registry, and records in each how it went. */
export async function writeToRegistry(side: RegistrySide, origin: ConfigClient, outcomes: Outcome[]): Promise<void> {
  for (const pending of [false, true]) {
    const pushes = outcomes.flatMap((outcome) =>
      outcome.push?.pending === pending ? [{ outcome, name: outcome.name, ...outcome.push }] : [],
    );
    for (let start = 0; start < pushes.length; start += ENTRIES_PER_REQUEST) {
      await pushBatch(side, pushes.slice(start, start + ENTRIES_PER_REQUEST), { origin, pending });
    }
  }
  for (const outcome of outcomes) {
    if (!outcome.delete) continue;
    try {
      await side.registry('servers.delete', { server_id: outcome.delete.id, expected_version: outcome.delete.version });
      outcome.link = undefined;
    } catch (error) {
      outcome.action = 'failed';
      outcome.notes.push(messageOf(error));
    }
  }
}

async function pushBatch(
  { registry, policy }: RegistrySide,
  batch: Push[],
  how: { origin: ConfigClient; pending: boolean },
): Promise<void> {
  const { servers, errors } = await registry('servers.import', {
    mcpServers: Object.fromEntries(batch.map(({ name, entry }) => [name, toPlainObject(entry)])),
    targets: Object.fromEntries(
      batch.flatMap(({ name, target }) => (target ? [[name, { id: target.id, version: target.version }]] : [])),
    ),
    scope: policy.scope ?? policy.defaultScope,
    source_mode: 'mirrored',
    plain: policy.plain,
    ...how,
  });
  for (const { name, link, sent, outcome } of batch) {
    const saved = servers.find((server) => server.name === name);
    if (saved) {
      outcome.action = saved.outcome === 'unchanged' ? 'unchanged' : 'pushed';
      const digest = saved.digest ?? '';
      outcome.link = { ...link, name, id: saved.id, registry: digest, sent: { registry: digest, labels: sent } };
      outcome.notes.push(...(saved.notes ?? []));
    } else {
      outcome.action = 'failed';
      outcome.notes.push(...errors.filter((error) => error.name === name).map((error) => error.message));
    }
  }
}
