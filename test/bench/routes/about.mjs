import { routeSteps } from './table.mjs';

/** What the server says about itself. */
export function aboutRoutes(client) {
  return routeSteps(client, String, [
    ['GET /health', '"ok"'],
    ['GET /v1/me', '"role":"admin"'],
    ['GET /openapi.json', '/v1/skills/{id}'],
  ]);
}
