import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import type { Role } from '../../../protocol/method.ts';
import { METHODS, type MethodName, type Params, type Result } from '../../../protocol/methods.ts';
import type { ListFilter } from '../../skills/list.ts';
import type { Holder } from './gate.ts';
import { json } from './replies.ts';
import type { ResultName } from './results.ts';

export type Input = Record<string, unknown>;

export interface RouteRequest {
  /** Calls an operation as the token's user. The operation checks its parameters, so they may come from anywhere. */
  call<Name extends MethodName>(name: Name, params: Partial<Params<Name>>): Promise<Result<Name>>;
  /** `{id}` and `{path}` of the route's path, decoded. */
  id: string;
  path: string;
  /** The query and the JSON body together, less `workspace_id`. */
  input: Input;
  /** A body that came as the route's `rawType` and not as JSON. */
  bytes?: Buffer;
  headers: IncomingHttpHeaders;
  workspace: string | undefined;
  holder: Holder;
  /** How many entries `skills.list` gives the token's user, over all its pages. */
  countSkills(filter: ListFilter): Promise<number>;
}

export interface Route {
  verb: 'GET' | 'POST' | 'PUT' | 'DELETE';
  path: string;
  summary: string;
  /** Checked before the body is read. */
  role: Role;
  /** Describes the query, or for POST and PUT the body. */
  input?(): z.ZodType;
  /** Describes a JSON answer. */
  result?: ResultName;
  /** Default: 200. */
  status?: number;
  /** The media types of the answer, if it is not JSON. */
  produces?: string[];
  rawType?: string;
  /** Default: the limit of one MCP message. */
  maxBodyBytes?: number;
  /** Honours `If-Match`. */
  conditional?: true;
  /** How the history names it. Default: `rest`. */
  via?: 'remote';
  run(request: RouteRequest): Promise<Response> | Response;
}

/** The role and input of a route that passes its input on to an operation, which gets `supplied` from elsewhere. */
export function over(name: MethodName, ...supplied: string[]): Pick<Route, 'role' | 'input'> {
  const { access, params } = METHODS[name];
  if (access === 'local') throw new Error(`${name} is not offered over HTTP`);
  return { role: access, input: () => without(params(), ['sessionId', ...supplied]) };
}

/** A route that is an operation and nothing more. `idField` is the parameter that `{id}` fills. */
export function plainly(name: MethodName, idField?: string): Pick<Route, 'role' | 'input' | 'run'> {
  return {
    ...over(name, idField ?? ''),
    run: async ({ call, input, id }) => json(await call(name, idField ? { ...input, [idField]: id } : input)),
  };
}

function without(schema: z.ZodType, fields: string[]): z.ZodType {
  if (!(schema instanceof z.ZodObject)) return schema;
  return z.strictObject(Object.fromEntries(Object.entries(schema.shape).filter(([field]) => !fields.includes(field))));
}
