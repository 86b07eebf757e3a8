import * as z from 'zod';
import { BUILD } from '../../../protocol/build.ts';
import { ERROR_CODES } from '../../../protocol/errors.ts';
import type { JsonSchema } from '../../mcp/tool.ts';
import { mcpQuery } from './mcp.ts';
import { resultSchemas } from './results.ts';
import type { Route } from './route.ts';

const errorBody = z.object({
  error: z.object({
    code: z.enum(Object.keys(ERROR_CODES)),
    message: z.string(),
    details: z.record(z.string(), z.unknown()).optional(),
  }),
});

const TEXT = { type: 'string' };
const ANY_JSON = { 'application/json': { schema: { type: 'object' } } };
const WORKSPACE = {
  name: 'workspace_id',
  in: 'query',
  description: "One of the token's workspaces. The default is its first.",
  schema: TEXT,
};

export function openApiDocument(routes: Route[]): object {
  const paths: Record<string, Record<string, object>> = {
    '/health': {
      get: { summary: 'Tell that the server is up', security: [], responses: { 200: { description: 'It is up' } } },
    },
    '/mcp': {
      post: {
        summary: 'MCP over Streamable HTTP',
        parameters: queryParameters(schemaOf(mcpQuery)),
        requestBody: { content: ANY_JSON },
        responses: { 200: { description: 'A JSON-RPC reply, or a stream of events' } },
        'x-role': 'read',
      },
    },
  };
  for (const route of routes) paths[route.path] = { ...paths[route.path], [route.verb.toLowerCase()]: describe(route) };
  return {
    openapi: '3.1.0',
    info: { title: 'Skillgesture', version: BUILD.version },
    security: [{ token: [] }],
    paths,
    components: {
      securitySchemes: { token: { type: 'http', scheme: 'bearer' } },
      schemas: Object.fromEntries(Object.entries(resultSchemas()).map(([name, schema]) => [name, schemaOf(schema)])),
      responses: {
        Error: { description: 'A failure', content: { 'application/json': { schema: schemaOf(errorBody) } } },
      },
    },
  };
}

function describe(route: Route): object {
  const { verb, path, summary, role, input, result, status = 200, produces, rawType, conditional } = route;
  const schema = input && schemaOf(input());
  const hasBody = verb === 'POST' || verb === 'PUT';
  const inPath = path.match(/(?<=\{)\w+/g) ?? [];
  const asJson = result ? { 'application/json': { schema: { $ref: `#/components/schemas/${result}` } } } : ANY_JSON;
  const content = produces ? Object.fromEntries(produces.map((type) => [type, {}])) : asJson;
  return {
    operationId: `${verb.toLowerCase()}${path.replace('/v1', '').replace(/\W+/g, '_').replace(/_$/, '')}`,
    summary,
    'x-role': role,
    parameters: [
      ...inPath.map((name) => ({ name, in: 'path', required: true, schema: TEXT })),
      WORKSPACE,
      ...(schema && !hasBody ? queryParameters(schema) : []),
      ...(conditional ? [{ name: 'If-Match', in: 'header', schema: TEXT }] : []),
    ],
    requestBody: hasBody
      ? { content: { 'application/json': { schema }, ...(rawType && { [rawType]: {} }) } }
      : undefined,
    responses: {
      [status]: { description: 'Done', content: status === 204 ? undefined : content },
      default: { $ref: '#/components/responses/Error' },
    },
  };
}

function queryParameters({ properties = {}, required = [] }: JsonSchema): object[] {
  return Object.entries(properties).map(([name, schema]) => ({
    name,
    in: 'query',
    required: required.includes(name),
    schema,
  }));
}

function schemaOf(schema: z.ZodType): JsonSchema {
  const { $schema: _, ...converted } = z.toJSONSchema(schema, { io: 'input', unrepresentable: 'any' });
  return converted as JsonSchema;
}
