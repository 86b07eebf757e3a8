import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { requireRole } from '../../caller.ts';
import { readBody } from '../body.ts';
import type { Gate } from './gate.ts';
import { inputOf } from './input.ts';
import { McpEndpoint } from './mcp.ts';
import { failure, json, wrongVerb } from './replies.ts';
import type { Route } from './route.ts';
import { ROUTES } from './routes/index.ts';

type Env = { Bindings: HttpBindings };

const VERBS: Route['verb'][] = ['GET', 'POST', 'PUT', 'DELETE'];

/** Each route is one handler with no middleware before it, which is Hono's fast path. */
export function createApp(gate: Gate): Hono<Env> {
  const app = new Hono<Env>({ strict: false });
  const mcp = new McpEndpoint(gate);

  app.get('/health', ({ env }) => {
    gate.hosts.check(env.incoming.headers);
    return json({ status: 'ok' });
  });
  for (const route of ROUTES) {
    const pattern = route.path.replace('{id}', ':id').replace('{path}', ':path{.+}');
    app.on(route.verb, pattern, (context) => serve(gate, route, context));
  }
  app.all('/mcp', async ({ req, env: { incoming } }) => {
    const holder = await gate.admit(incoming);
    const body = req.method === 'POST' ? await readBody(incoming, LIMITS.messageBytes) : undefined;
    return mcp.serve(holder, { request: req.raw, headers: incoming.headers, query: req.query(), body });
  });
  app.notFound(async ({ req, env }) => {
    await gate.admit(env.incoming);
    const allowed = VERBS.filter((verb) => app.router.match(verb, req.path)[0].length > 0);
    if (allowed.length > 0) return wrongVerb(allowed);
    return failure(new SkillgestureError('NOT_FOUND', 'There is no such route. GET /openapi.json lists them.'));
  });
  app.onError((error, { env: { incoming } }) => {
    const { 'if-match': ifMatch, 'if-none-match': ifNoneMatch } = incoming.headers;
    if (error instanceof SkillgestureError) return failure(error, Boolean(ifMatch ?? ifNoneMatch));
    if (!incoming.errored) gate.services.library.log.error({ err: error }, 'a request failed');
    return failure(new SkillgestureError('INTERNAL_ERROR', 'The server failed. Its log has the cause.'));
  });
  // Hono compiles its routes at the first match, which would otherwise be part of a client's wait.
  app.router.match('GET', '/health');
  return app;
}

async function serve(gate: Gate, route: Route, { req, env: { incoming } }: Context<Env>): Promise<Response> {
  const { headers } = incoming;
  const holder = await gate.admit(incoming);
  const via = route.via ?? 'rest';
  const hasBody = route.verb === 'POST' || route.verb === 'PUT';
  if (route.role !== 'read') requireRole(holder.caller(via, undefined), route.role, `${route.verb} ${route.path}`);

  const body = hasBody ? await readBody(incoming, route.maxBodyBytes ?? LIMITS.messageBytes) : undefined;
  const isRaw = route.rawType !== undefined && headers['content-type']?.toLowerCase().startsWith(route.rawType);
  const { workspace_id = headers['x-workspace-id'], ...input } = inputOf(req.query(), isRaw ? undefined : body);
  const caller = holder.caller(via, workspace_id);
  return route.run({
    call: (name, params) => holder.call(caller, name, params as never),
    id: req.param('id') ?? '',
    path: req.param('path') ?? '',
    input,
    bytes: isRaw ? body : undefined,
    headers,
    workspace: caller.workspace,
    holder,
    countSkills: (filter) => gate.services.counts.of(caller, filter),
  });
}
