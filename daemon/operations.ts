import * as z from 'zod';
import { SkillgestureError } from '../protocol/errors.ts';
import type { StatusPart } from '../protocol/methods/daemon.ts';
import { type Args, METHODS, type MethodName, type Params, type Result } from '../protocol/methods.ts';
import { parseJson } from '../protocol/replies.ts';
import { type Caller, requireLocal, requireRole } from './caller.ts';
import type { Soon } from './soon.ts';

/** The handlers for one table of methods from `protocol/methods/`. Leaving one out fails to compile. */
export type Handlers<Table> = {
  [Name in keyof Table & MethodName]: (caller: Caller, args: Args<Name>) => Soon<Result<Name>>;
};

/** A part of the product with operations of its own, and perhaps with work that runs in the background. */
export interface Feature<Table> {
  handlers: Handlers<Table>;
  /** Runs once the daemon serves. The first agent is waiting at that moment, so heavy work is put off. */
  start?(): void | Promise<void>;
  reload?(): void | Promise<void>;
  stop?(): void | Promise<void>;
  status?(caller: Caller): Partial<StatusPart> | Promise<Partial<StatusPart>>;
}

/** The one way from a surface to an operation: checks the caller's role and the parameters, then runs it. */
export type Call = <Name extends MethodName>(caller: Caller, name: Name, params: Params<Name>) => Promise<Result<Name>>;

/** A `Call` that returns or throws at once if the operation does. */
export type CallSoon = <Name extends MethodName>(
  caller: Caller,
  name: Name,
  params: Params<Name>,
) => Soon<Result<Name>>;

/** Handlers for a whole table of methods, whose code is loaded at the first call of any. */
export function lazyHandlers<Table extends object>(
  methods: Table,
  load: () => Promise<Handlers<Table>>,
): Handlers<Table> {
  let loading: Promise<Handlers<Table>> | undefined;
  const handlers = (Object.keys(methods) as (keyof Handlers<Table>)[]).map((name) => [
    name,
    async (caller: Caller, args: never) => {
      loading ??= load();
      return (await loading)[name](caller, args);
    },
  ]);
  return Object.fromEntries(handlers) as Handlers<Table>;
}

const compiled = new Map<MethodName, z.ZodType>();

function compiledParams(name: MethodName): z.ZodType {
  if (!compiled.has(name)) compiled.set(name, z.compile<z.ZodType>(METHODS[name].params()));
  return compiled.get(name) as z.ZodType;
}

export function callHandler(
  handlers: Handlers<typeof METHODS>,
  caller: Caller,
  name: MethodName,
  params: unknown,
): Soon<object> {
  const method = METHODS[name];
  if (method.access === 'local') requireLocal(caller, name);
  else requireRole(caller, method.access, `call ${name}`);
  return handlers[name](caller, parseParams(compiledParams(name), params ?? {}) as never);
}

/**
 * Models and query strings send objects, arrays, numbers and booleans as JSON strings, and `null` for a field
 * that they leave out. Those are read as meant.
 */
export function parseParams<Parsed>(schema: z.ZodType<Parsed>, params: unknown): Parsed {
  const parsed = schema.safeParse(params);
  if (parsed.success) return parsed.data;
  const { issues } = parsed.error;
  if (issues.filter((issue) => decodeInPlace(params, issue)).length > 0) return parseParams(schema, params);
  const described = issues
    .slice(0, 5)
    .map(({ path, message }) => `${path.join('.') || 'input'}: ${message}`.slice(0, 400));
  throw new SkillgestureError('INVALID_INPUT', described.join('; '));
}

function decodeInPlace(params: unknown, issue: z.core.$ZodIssue): boolean {
  const key = issue.path.at(-1);
  if (key === undefined) return false;
  type Holder = Record<PropertyKey, unknown>;
  const holder = issue.path.slice(0, -1).reduce((outer, step) => outer?.[step] as Holder, params as Holder | undefined);
  const value = holder?.[key];
  if (holder && value === null && typeof key === 'string' && !Array.isArray(holder)) return delete holder[key];
  const decoded = typeof value === 'string' && issue.code === 'invalid_type' ? parseJson(value) : undefined;
  if (!holder || decoded === undefined || decoded === null || typeof decoded === 'string') return false;
  holder[key] = decoded;
  return true;
}
