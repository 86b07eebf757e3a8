import { bodyOf, NOTES } from '../support/library.mjs';
import { routeSteps } from './table.mjs';

export function skillRoutes(client, library) {
  const name = (round) => `routed-${round}`;
  const created = (round) => ({ name: name(round), description: 'Routed.', body: bodyOf(library.pick()) });
  const manifest = (round) => ({ content: `---\nname: ${name(round)}\ndescription: Routed.\n---\n\nReplaced.\n` });
  const nothing = () => ({});
  return routeSteps(client, name, [
    ['POST /v1/skills', 'routed-', created],
    ['GET /v1/skills, after a write', '"ref":"default/'],
    ['GET /v1/skills/{id}', 'This ends'],
    ['GET /v1/search', '"score":', () => ({ query: library.pick().query })],
    ['POST /v1/skills/resolve', 'routed-', (round) => ({ name: name(round) })],
    ['GET /v1/skills/{id}/manifest', 'This ends'],
    ['PUT /v1/skills/{id}/files/{path}', 'routed-', () => ({ content_b64: NOTES.content_b64 })],
    ['GET /v1/skills/{id}/files/{path}', 'Notes.'],
    ['GET /v1/skills/{id}/files', 'notes.md'],
    ['GET /v1/skills/{id}/bundle', 'notes.md', () => ({ format: 'ndjson' })],
    ['GET /v1/skills/{id}/revisions', 'notes.md'],
    ['POST /v1/skills/{id}/sync', '"action":"pull"', nothing],
    ['DELETE /v1/skills/{id}/files/{path}'],
    ['PUT /v1/skills/{id}', 'Changed.', () => ({ description: 'Changed.' })],
    ['PUT /v1/skills/{id}/manifest', '"version":5', manifest],
    ['GET /v1/skills/{id}/diff', '+Replaced.'],
    ['POST /v1/skills/{id}/delete', '"deleted":true', nothing],
    ['POST /v1/skills/{id}/restore', 'restoredFrom', nothing],
    ['DELETE /v1/skills/{id}'],
    ['PUT /v1/groups/{id}', '"created":true', () => ({ name: 'A group' })],
  ]);
}
