import * as z from 'zod';
import type { Profile } from '../../protocol/hello.ts';
import { METHODS, type MethodName } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { CallSoon } from '../operations.ts';
import type { Soon } from '../soon.ts';

export interface JsonSchema {
  [keyword: string]: unknown;
  properties?: Record<string, JsonSchema>;
  required?: string[];
}

export interface Tool {
  name: string;
  /** Written for a model: when to call it, and what comes back. */
  description: string;
  profiles: Profile[];
  readOnly: boolean;
  inputSchema(): JsonSchema;
  run(call: CallSoon, caller: Caller, input: Record<string, unknown>): Soon<object>;
}

interface MethodTool extends Omit<Tool, 'inputSchema' | 'run'> {
  method: MethodName;
  /** The fields to advertise, each with a hint where its name does not say enough. The method may accept more. */
  fields: Record<string, string>;
}

/** A tool that is one method under another name. */
export function methodTool({ method, fields, ...tool }: MethodTool): Tool {
  return {
    ...tool,
    inputSchema: () => advertise([method], fields),
    run: (call, caller, input) => call(caller, method, input as never),
  };
}

/**
 * One flat object of the named fields of these methods. Every byte of it costs each agent context, and clients
 * mishandle unions, `$ref` and limits, so only types, choices and hints are kept. The methods check the rest.
 */
export function advertise(methods: MethodName[], fields: Record<string, string>): JsonSchema {
  const schemas = methods.map(
    (name) => z.toJSONSchema(METHODS[name].params(), { io: 'input', unrepresentable: 'any' }) as JsonSchema,
  );
  const properties = Object.entries(fields).map(([field, description]) => {
    const schema = schemas.find((candidate) => candidate.properties?.[field])?.properties?.[field];
    if (!schema) throw new Error(`${methods.join(', ')} has no field ${field}`);
    return [field, { ...plain(schema), description: description || undefined }];
  });
  const required = Object.keys(fields).filter((field) => schemas.every((schema) => schema.required?.includes(field)));
  return {
    type: 'object',
    properties: Object.fromEntries(properties),
    required: required.length ? required : undefined,
  };
}

function plain(schema: JsonSchema): JsonSchema {
  const [firstChoice] = (schema.anyOf ?? []) as JsonSchema[];
  if (firstChoice) return plain(firstChoice);
  const { type, items, properties, required, additionalProperties: values } = schema;
  return {
    type,
    enum: schema.enum,
    items: items ? plain(items as JsonSchema) : undefined,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, plain(field)])),
    required,
    // A map, such as `env`, would be closed by clients that add `additionalProperties: false`.
    additionalProperties:
      type === 'object' && !properties
        ? (values as JsonSchema)?.type
          ? plain(values as JsonSchema)
          : true
        : undefined,
  };
}
