import { isAbsolute } from 'node:path';
import { SkillgestureError, toWireError } from '../../protocol/errors.ts';
import type { SavedServer, ServerImport } from '../../protocol/methods/server-registry.ts';
import type { Args } from '../../protocol/methods.ts';
import type { Json, JsonObject, ServerScope } from '../../protocol/server-entry.ts';
import { requireRole } from '../caller.ts';
import { isObject, own, valueAt } from '../configs/json-values.ts';
import { checkServerName, readEntry } from '../configs/read-entry.ts';
import { roomFor, takePage } from '../paging.ts';
import type { Store } from '../store/store.ts';
import type { Catalog } from './catalog.ts';
import { isOwnEntry, OWN_ENTRY_NOTE } from './own-entry.ts';
import { aboutServer, putServer, slotFor } from './put.ts';

/** Each transaction holds up other callers while it runs. */
const ENTRIES_PER_TRANSACTION = 40;
const MAX_IMPORTED_ENTRIES = 10_000;

export async function importServers(
  store: Store,
  catalog: Catalog,
  args: Args<'servers.import'>,
): Promise<ServerImport> {
  const entries = entriesIn(args.mcpServers as JsonObject, catalog);
  if (entries.length > MAX_IMPORTED_ENTRIES) {
    throw new SkillgestureError('LIMIT_EXCEEDED', `One import takes up to ${MAX_IMPORTED_ENTRIES} servers.`);
  }
  if (args.scope === 'global') requireRole(catalog.caller, 'admin', 'change a global MCP server');
  const servers: SavedServer[] = [];
  const errors: ServerImport['errors'] = [];
  for (let start = 0; start < entries.length; start += ENTRIES_PER_TRANSACTION) {
    await store.write(() => {
      for (const [name, native, scope = args.scope] of entries.slice(start, start + ENTRIES_PER_TRANSACTION)) {
        try {
          servers.push(importOne(catalog, name, native, { ...args, scope }));
        } catch (error) {
          if (!(error instanceof SkillgestureError)) throw error;
          const { code, message } = toWireError(error);
          errors.push({ name: name.slice(0, 200), code, message });
        }
      }
    });
  }
  const count = (outcome: SavedServer['outcome']): number => servers.filter((each) => each.outcome === outcome).length;
  const shown = <Item>(items: Item[]): Item[] => takePage(items, (item) => item, roomFor(catalog.caller) / 2).page;
  return {
    imported: count('created'),
    updated: count('updated'),
    skipped: count('unchanged'),
    errors: shown(errors),
    servers: shown(servers),
  };
}

/** Takes the entries by themselves, a whole `.mcp.json`, or a `.claude.json`, of whose projects only the caller's counts. */
function entriesIn(sent: JsonObject, { viewpoint }: Catalog): [name: string, native: Json, ownScope?: ServerScope][] {
  const section = (key: string): JsonObject | undefined => {
    const value = own(sent, key);
    return isObject(value) && value.command === undefined && value.url === undefined ? value : undefined;
  };
  const [servers, projects] = [section('mcpServers'), section('projects')];
  const isClaudeJson = Object.keys(projects ?? {}).some((key) => isAbsolute(key));
  if (!servers && !isClaudeJson) return Object.entries(sent);
  const [{ checkout = '' }] = viewpoint.places;
  const local = valueAt(projects, [checkout, 'mcpServers']);
  const locals = Object.entries(isObject(local) ? local : {});
  return [
    ...Object.entries(servers ?? {}),
    ...locals.map(([name, native]): [string, Json, ServerScope] => [name, native, 'local']),
  ];
}

function importOne(catalog: Catalog, name: string, native: Json, args: Args<'servers.import'>): SavedServer {
  const entry = aboutServer(name, () => {
    checkServerName(name);
    return readEntry(native, 'claude-code');
  });
  if (isOwnEntry(entry)) throw new SkillgestureError('INVALID_INPUT', OWN_ENTRY_NOTE);
  const target = own(args.targets, name);
  const source = catalog.caller.kind === 'agent' ? 'server' : args.source_mode;
  const slot = target
    ? catalog.find({ server_id: target.id }).record
    : slotFor(catalog, name, args.scope ?? 'project', source);
  if (slot.name !== name) throw new SkillgestureError('INVALID_INPUT', `The target of "${name}" has another name.`);
  return putServer(catalog, {
    slot,
    entry: { ...entry, origin: args.origin ?? entry.origin },
    action: source === 'mirrored' ? 'push' : 'import',
    isFromFile: args.origin !== undefined,
    pending: args.pending,
    expectedVersion: target?.version,
    plain: args.plain,
  });
}
