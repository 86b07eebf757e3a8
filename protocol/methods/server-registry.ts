import * as z from 'zod';
import type { Problem } from '../errors.ts';
import { method } from '../method.ts';
import { CONFIG_CLIENTS, type JsonObject, SERVER_SCOPES, type ServerEntry, type ServerScope } from '../server-entry.ts';
import { count, cursor } from '../values.ts';
import type { SourceMode } from './skill-reads.ts';
import type { HistoryEntry } from './skill-writes.ts';

/** One record as a caller sees it. Secrets are masked unless they were asked for and may be shown. */
export interface ServerView extends Omit<ServerEntry, 'disabled' | 'origin'> {
  id: string;
  name: string;
  description?: string;
  metadata?: JsonObject;
  tier: ServerScope;
  source_mode: SourceMode;
  version: number;
  enabled: boolean;
  /** Whether the calling user has approved this very version. */
  approved: boolean;
  /** The id of the record that wins over it. */
  shadowed_by?: string;
  /** The file of an ambient record. */
  file?: string;
  /** Why its secrets cannot be read. */
  error?: string;
}

/** One version of an entry, in the form that a sync works on. */
export interface SyncedVersion {
  /** Equal for equal entries. It tells nothing of the secrets. */
  digest: string;
  /** With a slot in place of each secret. */
  template: ServerEntry;
  /** By label. Absent unless they were asked for, may be shown and could be decrypted. */
  secrets?: Record<string, string>;
  /** Why they could not be decrypted. */
  error?: string;
  plain?: string[];
}

export interface SyncedRecord extends Pick<ServerView, 'id' | 'name' | 'tier' | 'source_mode' | 'version' | 'file'> {
  switchedOff: boolean;
  latest: SyncedVersion;
  /** The newest version that the caller approved. */
  approved?: SyncedVersion;
}

export interface SavedServer extends Pick<ServerView, 'id' | 'name' | 'version' | 'approved'> {
  outcome: 'created' | 'updated' | 'unchanged';
  digest?: string;
  /** What the caller should know, such as that the record is shadowed or pending. */
  notes?: string[];
}

export interface ServerImport {
  imported: number;
  updated: number;
  /** Those that the registry already had. */
  skipped: number;
  errors: { name: string; code: string; message: string }[];
  servers: SavedServer[];
}

export interface ServerExport {
  mcpServers: Record<string, JsonObject>;
  /** The variables that stand for secrets. */
  variables: string[];
  /** The names with a version that waits for approval. */
  pending: string[];
  errors: { name: string; message: string }[];
  /** With `reveal_secrets`, the values that were filled in, so that the caller can keep them out of what it prints. */
  secret_values?: string[];
}

export const name = z
  .string()
  .min(1)
  .max(200)
  .regex(/^\P{Cc}*$/u, 'must not hold control characters');
const serverId = z.string().max(100);
const scope = z.enum(SERVER_SCOPES);
const transport = z.enum(['stdio', 'http', 'sse', 'streamable-http']);
export const client = z.enum(CONFIG_CLIENTS);
const plain = z.array(z.string().max(200)).max(200);
export const flag = z.boolean().optional();
const which = { server_id: serverId.optional(), name: name.optional(), scope: scope.optional() };
const scalar = z.union([z.string(), z.number(), z.boolean()]);
const anyObject = (): z.ZodRecord<z.ZodString, z.ZodUnknown> => z.record(z.string(), z.unknown());
export const pushing = { scope: scope.optional(), plain: plain.optional() };

export const registryMethods = {
  'servers.list': method('read', () =>
    z.strictObject({
      name: name.optional(),
      transport: transport.optional(),
      enabled: flag,
      include_shadowed: flag,
      reveal_secrets: flag,
      limit: z.int().min(1).max(500).default(100),
      offset: count.default(0),
    }),
  ).returns<{ servers: ServerView[]; total_count: number; next_offset?: number; problems?: Problem[] }>(),

  /** All but `server` is for a person about to approve it. */
  'servers.get': method('read', () => z.strictObject({ ...which, reveal_secrets: flag })).returns<{
    server: ServerView;
    digest?: string;
    last_approved?: ServerView;
    /** The labels of the masked values that differ from the record's last approved version. */
    changed_secrets?: string[];
  }>(),

  /** Patches the entry that the caller sees, or with `replace` starts from nothing. A mask keeps the stored secret. */
  'servers.save': method('write', () =>
    z.strictObject({
      ...which,
      transport: transport.optional(),
      command: z.string().optional(),
      args: z.array(scalar).optional(),
      env: z.record(z.string(), scalar).optional(),
      cwd: z.string().optional(),
      url: z.string().optional(),
      headers: z.record(z.string(), scalar).optional(),
      extra: anyObject().optional(),
      description: z.string().max(1024).optional(),
      metadata: anyObject().optional(),
      enabled: flag,
      plain: plain.optional(),
      replace: flag,
      expected_version: count.optional(),
    }),
  ).returns<{ server: ServerView; outcome: SavedServer['outcome']; notes?: string[] }>(),

  'servers.delete': method('write', () => z.strictObject({ ...which, expected_version: count.optional() })).returns<{
    id: string;
    name: string;
    deleted: true;
    /** The record that now wins. */
    uncovered?: string;
  }>(),

  /** One bad entry does not stop the others. */
  'servers.import': method('write', () =>
    z.strictObject({
      ...pushing,
      mcpServers: anyObject(),
      source_mode: z.enum(['server', 'mirrored']).default('server'),
      /** The dialect that the entries were read from. */
      origin: client.optional(),
      /** By name: the record to update instead of the one in `scope`, and the version that it is expected to have. */
      targets: z.record(z.string(), z.strictObject({ id: serverId, version: count })).optional(),
      /** Leaves the entries pending although a person sends them. */
      pending: flag,
    }),
  ).returns<ServerImport>(),

  /** The approved, enabled winners, in the shape of `.mcp.json`. */
  'servers.export': method('read', () => z.strictObject({ reveal_secrets: flag })).returns<ServerExport>(),

  /** Every record that the caller sees, best first. */
  'servers.snapshot': method('read', () => z.strictObject({ reveal_secrets: flag })).returns<{
    records: SyncedRecord[];
  }>(),

  /** Approves for the calling user alone, and only the version that was shown, which `digest` names. */
  'servers.approve': method('read', () => z.strictObject({ server_id: serverId, digest: z.string() })).returns<{
    server: ServerView;
  }>(),

  'servers.switch': method('write', () => z.strictObject({ name, enabled: z.boolean(), everywhere: flag })).returns<{
    server: ServerView;
  }>(),

  'servers.history': method('read', () => z.strictObject({ ...which, cursor: cursor.optional() })).returns<{
    id: string;
    name: string;
    history: HistoryEntry[];
    nextCursor?: string;
  }>(),

  /** Without `version`, undoes the last change or delete. */
  'servers.restore': method('write', () => z.strictObject({ ...which, version: count.optional() })).returns<{
    server: ServerView;
    restored_from: number;
  }>(),
};
