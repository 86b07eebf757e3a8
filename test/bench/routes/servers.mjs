import { serverEntry } from '../support/servers.mjs';
import { fetchJson, routeSteps } from './table.mjs';

export function serverRoutes(client) {
  const name = (round) => `routed-${round}`;
  const imported = (round) => ({ mcpServers: { [`${name(round)}-imported`]: serverEntry(name(round)) } });
  const digest = async (round) => (await fetchJson(client, 'GET', `/v1/mcp-servers/${name(round)}`)).digest;
  return routeSteps(client, name, [
    ['POST /v1/mcp-servers', 'routed-', (round) => ({ name: name(round), ...serverEntry(name(round)) })],
    ['POST /v1/mcp-servers/import', '"imported":1', imported],
    ['GET /v1/mcp-servers', 'routed-'],
    ['GET /v1/mcp-servers/{id}', 'API_KEY'],
    ['POST /v1/mcp-servers/resolve', 'API_KEY', (round) => ({ name: name(round) })],
    ['PUT /v1/mcp-servers/{id}', 'Changed.', () => ({ description: 'Changed.' })],
    ['POST /v1/mcp-servers/{id}/approve', 'Changed.', async (round) => ({ digest: await digest(round) })],
    ['POST /v1/mcp-servers/{id}/sync', 'in_sync', async (round) => ({ manifest_hash: await digest(round) })],
    ['GET /v1/mcp-servers/export', 'routed-'],
    ['GET /v1/mcp-servers/{id}/revisions', '"version":2'],
    ['DELETE /v1/mcp-servers/{id}'],
    ['POST /v1/mcp-servers/{id}/restore', 'Changed.', () => ({})],
  ]);
}
