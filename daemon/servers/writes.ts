import { SkillgestureError } from '../../protocol/errors.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import type { JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import { changeBy, requireRole } from '../caller.ts';
import { toPlainObject } from '../configs/entry.ts';
import { defined } from '../configs/json-values.ts';
import { checkServerName, readEntry } from '../configs/read-entry.ts';
import { pastState } from '../registry/history.ts';
import { checkVersion } from '../registry/versions.ts';
import { GLOBAL } from '../store/records.ts';
import type { Catalog } from './catalog.ts';
import { aboutServer, predecessorOf, putServer, slotFor, withPlaceholders } from './put.ts';
import { differences } from './records.ts';

const MAX_METADATA_CHARS = 4096;

export function saveServer(catalog: Catalog, args: Args<'servers.save'>): Result<'servers.save'> {
  const existing = args.server_id === undefined ? undefined : catalog.find({ server_id: args.server_id }).record;
  const name = existing?.name ?? args.name;
  if (name === undefined) throw new SkillgestureError('INVALID_INPUT', 'Give a name or a server_id.');
  if (args.name !== undefined && args.name !== name) {
    throw new SkillgestureError(
      'INVALID_INPUT',
      `That id belongs to "${name}". To rename it, save a new entry and delete this one.`,
    );
  }
  if (JSON.stringify(args.metadata ?? {}).length > MAX_METADATA_CHARS) {
    throw new SkillgestureError('LIMIT_EXCEEDED', `metadata is limited to ${MAX_METADATA_CHARS} characters of JSON.`);
  }
  aboutServer(name, () => checkServerName(name));
  const slot = existing && !existing.ambient ? existing : slotFor(catalog, name, args.scope ?? 'project', 'server');
  const previous = args.replace ? undefined : predecessorOf(catalog, slot);
  // An edit is checked against the version that the caller read, which may be in another slot.
  checkVersion(
    `The MCP server "${name}"`,
    args.expected_version,
    (previous ?? catalog.table.liveAt(slot))?.version ?? 0,
  );
  const { id, outcome, notes } = putServer(catalog, {
    slot,
    entry: aboutServer(name, () => patched(previous && withPlaceholders(previous), args)),
    action: 'save',
    plain: [...(previous?.fields.plain ?? []), ...(args.plain ?? [])],
    description: args.description ?? previous?.fields.description,
    metadata: (args.metadata as JsonObject | undefined) ?? previous?.fields.metadata,
    // A patch keeps parts that the caller has not written, and so has not vouched for.
    pending: previous && catalog.lastApproved(previous) !== previous,
  });
  return { server: catalog.viewOf({ id }), outcome, notes };
}

function patched(previous: ServerEntry | undefined, change: Args<'servers.save'>): ServerEntry {
  const { command, args, env, cwd, url, headers, extra, enabled } = change;
  const impliedRemote = url === undefined ? undefined : true;
  const isRemote = change.transport
    ? change.transport !== 'stdio'
    : command === undefined && (impliedRemote ?? previous?.url !== undefined);
  const base = previous && isRemote === (previous.transport !== 'stdio') ? previous : undefined;
  const given = defined({ type: change.transport, command, args, env, cwd, url, headers, enabled }) as JsonObject;
  const kept =
    base &&
    toPlainObject({
      ...base,
      disabled: enabled === undefined ? base.disabled : undefined,
      extra: extra ? {} : base.extra,
    });
  return { ...readEntry({ ...(extra as JsonObject), ...kept, ...given }, 'claude-code'), origin: base?.origin };
}

export function deleteServer(catalog: Catalog, args: Args<'servers.delete'>): Result<'servers.delete'> {
  const { record } = catalog.find(args);
  catalog.requireWritable(record);
  checkVersion(`The MCP server "${record.name}"`, args.expected_version, record.version);
  catalog.table.remove(record, changeBy(catalog.caller, 'delete'));
  return { id: record.id, name: record.name, deleted: true, uncovered: catalog.named(record.name)[0]?.record.id };
}

export function restoreServer(catalog: Catalog, args: Args<'servers.restore'>): Result<'servers.restore'> {
  const { caller, table } = catalog;
  const { record: found } = catalog.find(args, true);
  // After a delete, the name finds the record that was uncovered.
  const [tombstone] = args.server_id === undefined && !args.scope ? catalog.deleted(found.name) : [];
  const head = tombstone && tombstone.record.updatedAt >= found.updatedAt ? tombstone.record : found;
  catalog.requireWritable(head);
  const wanted = pastState(table, head, { version: args.version }, differences);
  const since = head.deleted ? head.revision + 1 : head.fields.since;
  const record = table.put(head, { ...wanted.fields, since }, changeBy(caller, 'restore'));
  if (caller.kind === 'person' && table.wasEverApproved(record, caller.user)) table.approve(record, caller.user);
  return { server: catalog.viewOf(record), restored_from: wanted.version };
}

export function approveServer(
  catalog: Catalog,
  { server_id, digest }: Args<'servers.approve'>,
): Result<'servers.approve'> {
  if (catalog.caller.kind !== 'person') throw new SkillgestureError('FORBIDDEN', 'Only the user can approve a server.');
  const { record } = catalog.find({ server_id });
  if (record.fields.digest !== digest) {
    throw new SkillgestureError(
      'VERSION_CONFLICT',
      `"${record.name}" changed after it was shown. Approve it again to see how.`,
    );
  }
  catalog.table.approve(record, catalog.caller.user);
  return { server: catalog.viewOf(record) };
}

export function switchServer(
  catalog: Catalog,
  { name, enabled, everywhere }: Args<'servers.switch'>,
): Result<'servers.switch'> {
  const { caller, switches, viewpoint } = catalog;
  const { record } = catalog.find({ name });
  if (everywhere) requireRole(caller, 'admin', 'switch a server everywhere');
  else if (enabled && switches.offIn(name, viewpoint.places) === GLOBAL) {
    throw new SkillgestureError(
      'INVALID_INPUT',
      `"${name}" is switched off everywhere. Add --everywhere to switch it on.`,
    );
  }
  const here = viewpoint.places[0].workspaces;
  switches.set(name, everywhere ? [GLOBAL, ...(enabled ? here : [])] : here, enabled);
  if (enabled && record.fields.template.disabled) {
    catalog.requireWritable(record);
    const entry = { ...withPlaceholders(record), disabled: undefined };
    putServer(catalog, { slot: record, entry, action: 'enable', pending: catalog.lastApproved(record) !== record });
  }
  return { server: catalog.viewOf(record) };
}
