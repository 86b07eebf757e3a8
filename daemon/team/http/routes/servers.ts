import * as z from 'zod';
import { toWireError } from '../../../../protocol/errors.ts';
import { isRecordId } from '../../../../protocol/ids.ts';
import type { ServerView } from '../../../../protocol/methods/server-registry.ts';
import { METHODS } from '../../../../protocol/methods.ts';
import { SERVER_SCOPES, type ServerScope } from '../../../../protocol/server-entry.ts';
import { parseParams } from '../../../operations.ts';
import { onceByKey } from '../idempotency.ts';
import { withUserAsScope } from '../input.ts';
import { checkIfMatch, etagOf, json, noContent } from '../replies.ts';
import { type Input, over, type Route, type RouteRequest } from '../route.ts';
import { hash, nameOrQuery, syncVerdict } from './shared.ts';

const PRIVATE_SCOPES: [ServerScope, ServerScope] = ['local', 'user'];

const resolveInput = nameOrQuery.safeExtend(
  METHODS['servers.list'].params().pick({ transport: true, reveal_secrets: true }).shape,
);
const syncInput = z.strictObject({ manifest_hash: hash, base_hash: hash });
const scopeInput = z.object({ scope: z.enum(SERVER_SCOPES).optional() });

function selector({ id }: RouteRequest): { server_id: string } | { name: string } {
  return isRecordId('mcp', id) ? { server_id: id } : { name: id };
}

/** Clients of MemoryLayer send these with a write. Its answer is masked all the same, and the digest is ours to make. */
function fieldsOf(request: RouteRequest): Input {
  const {
    reveal_secrets: _,
    manifest_hash: __,
    source_mode: ___,
    ...fields
  } = withUserAsScope(request, PRIVATE_SCOPES);
  return fields;
}

/** `mcp_server` is the name under which clients of MemoryLayer look for it. */
function withTag<Body extends { server: ServerView }>(body: Body, status = 200): Response {
  const { id, version } = body.server;
  const headers = { etag: etagOf(id, version), location: `/v1/mcp-servers/${id}` };
  return json({ ...body, mcp_server: body.server }, status, headers);
}

function resolved(server: ServerView | null, candidates: ServerView[]): Response {
  return json({ server, mcp_server: server, candidates });
}

/** The record that `{id}` means in `scope`, and with `If-Match` the version that it must still have when it is written. */
async function pinned(request: RouteRequest): Promise<{ server_id: string; expected_version?: number }> {
  const ifMatch = request.headers['if-match'];
  const { server } = await request.call('servers.get', {
    ...selector(request),
    ...parseParams(scopeInput, request.input),
  });
  checkIfMatch(ifMatch, etagOf(server.id, server.version));
  return { server_id: server.id, ...(ifMatch && ifMatch !== '*' && { expected_version: server.version }) };
}

/** A workspace has tens of servers, so counting the words that a name and description share with a query will do. */
async function resolveServer({ call, input }: RouteRequest): Promise<Response> {
  const { query, ...filter } = parseParams(resolveInput, input);
  const { servers } = await call('servers.list', { ...filter, include_shadowed: query === undefined, limit: 500 });
  if (query === undefined) return resolved(servers[0] ?? null, servers);
  const { wordsOf } = await import('../../../search/words.ts');
  const words = (text: string): string[] => wordsOf(text).map(({ stem }) => stem);
  const wanted = new Set(words(query));
  const score = (server: ServerView): number =>
    new Set(words(`${server.name} ${server.description ?? ''}`).filter((word) => wanted.has(word))).size;
  const candidates = servers
    .filter((server) => server.enabled && score(server) > 0)
    .sort((a, b) => score(b) - score(a));
  return resolved(candidates[0] ?? null, candidates.slice(0, 10));
}

async function compare(request: RouteRequest): Promise<Response> {
  const { manifest_hash, base_hash } = parseParams(syncInput, request.input);
  const found = await request.call('servers.get', selector(request)).catch((error: unknown) => {
    if (toWireError(error).code !== 'SERVER_NOT_FOUND') throw error;
  });
  return json({ ...syncVerdict(manifest_hash, found?.digest, base_hash), server_manifest_hash: found?.digest ?? null });
}

export const SERVER_ROUTES: Route[] = [
  {
    verb: 'POST',
    path: '/v1/mcp-servers',
    summary: 'Create an MCP server. Takes Idempotency-Key, and If-None-Match: *',
    result: 'SavedServer',
    ...over('servers.save', 'server_id', 'replace', 'expected_version'),
    status: 201,
    async run(request) {
      const params = { ...fieldsOf(request), replace: true, expected_version: 0 };
      return withTag(await onceByKey(request, 'server', () => request.call('servers.save', params)), 201);
    },
  },
  {
    verb: 'GET',
    path: '/v1/mcp-servers',
    summary: 'List MCP servers',
    result: 'ServerList',
    ...over('servers.list'),
    async run({ call, input }) {
      const page = await call('servers.list', input);
      return json({ ...page, mcp_servers: page.servers });
    },
  },
  {
    verb: 'POST',
    path: '/v1/mcp-servers/resolve',
    summary: 'Find the server that a name or a query means, and the candidates',
    result: 'ResolvedServer',
    role: 'read',
    input: () => resolveInput,
    run: resolveServer,
  },
  {
    verb: 'POST',
    path: '/v1/mcp-servers/import',
    summary: 'Store the entries of a .mcp.json',
    result: 'ServerImport',
    ...over('servers.import'),
    run: async (request) => json(await request.call('servers.import', withUserAsScope(request, PRIVATE_SCOPES))),
  },
  {
    verb: 'GET',
    path: '/v1/mcp-servers/export',
    summary: 'Get the enabled entries that the user has approved, as a .mcp.json',
    result: 'ServerExport',
    ...over('servers.export'),
    run: async ({ call, input }) => json({ ...(await call('servers.export', input)), secret_values: undefined }),
  },
  {
    verb: 'GET',
    path: '/v1/mcp-servers/{id}',
    summary: 'Get an MCP server by its id or name',
    result: 'Server',
    ...over('servers.get', 'server_id', 'name'),
    run: async (request) => withTag(await request.call('servers.get', { ...request.input, ...selector(request) })),
  },
  {
    verb: 'PUT',
    path: '/v1/mcp-servers/{id}',
    summary: 'Change the fields that are given',
    result: 'SavedServer',
    ...over('servers.save', 'server_id', 'name'),
    conditional: true,
    async run(request) {
      const input = fieldsOf(request);
      return withTag(await request.call('servers.save', { ...input, ...(await pinned({ ...request, input })) }));
    },
  },
  {
    verb: 'DELETE',
    path: '/v1/mcp-servers/{id}',
    summary: 'Delete an MCP server. It can be restored',
    ...over('servers.delete', 'server_id', 'name'),
    status: 204,
    conditional: true,
    run: async (request) =>
      request.call('servers.delete', { ...request.input, ...(await pinned(request)) }).then(noContent),
  },
  {
    verb: 'GET',
    path: '/v1/mcp-servers/{id}/revisions',
    summary: "List a server's versions, newest first",
    result: 'ServerHistory',
    ...over('servers.history', 'server_id', 'name'),
    run: async (request) => json(await request.call('servers.history', { ...request.input, ...selector(request) })),
  },
  {
    verb: 'POST',
    path: '/v1/mcp-servers/{id}/restore',
    summary: 'Bring back a deleted server, or an earlier version',
    result: 'RestoredServer',
    ...over('servers.restore', 'server_id', 'name'),
    conditional: true,
    async run(request) {
      const which = request.headers['if-match'] ? { server_id: (await pinned(request)).server_id } : selector(request);
      return withTag(await request.call('servers.restore', { ...request.input, ...which }));
    },
  },
  {
    verb: 'POST',
    path: '/v1/mcp-servers/{id}/approve',
    summary: 'Approve, for this user alone, the version whose digest is given',
    result: 'Server',
    ...over('servers.approve', 'server_id'),
    async run(request) {
      const { server_id } = await pinned(request);
      return withTag(await request.call('servers.approve', { ...request.input, server_id }));
    },
  },
  {
    verb: 'POST',
    path: '/v1/mcp-servers/{id}/sync',
    summary: "Compare the digest of a client's copy with the server's. Changes nothing",
    result: 'ServerVerdict',
    role: 'read',
    input: () => syncInput,
    run: compare,
  },
];
