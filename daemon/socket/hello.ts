import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { toClientName } from '../../protocol/clients.ts';
import { type Hello, LOCATION_VARIABLES, PROFILES } from '../../protocol/hello.ts';
import { folder, skillScope, workspaceName } from '../../protocol/values.ts';
import { type Caller, OWNER } from '../caller.ts';
import { parseParams } from '../operations.ts';

const absolute = folder.refine(isAbsolute, 'must be an absolute path');

/** The part that decides who makes way for whom. Every release must go on understanding it. */
const introduction = z.object({
  install: z.object({ version: z.string(), builtAt: z.number(), node: absolute, script: absolute }),
  replaceOlder: z.boolean(),
});

const options = z.object({
  channel: z.enum(['mcp', 'control']),
  folder: absolute,
  locations: z.object({
    ...Object.fromEntries(LOCATION_VARIABLES.map((name) => [name, folder.optional()])),
    HOME: folder,
  }),
  workspace: workspaceName.optional(),
  scope: skillScope.optional(),
  profile: z.enum(PROFILES).default('cc'),
  client: z.string().optional(),
  remote: z.string().max(200).optional(),
});

export type HelloOptions = z.output<typeof options>;

export function readIntroduction(hello: unknown): Pick<Hello, 'install' | 'replaceOlder'> {
  return parseParams(introduction, hello);
}

export function readOptions(hello: unknown): HelloOptions {
  return parseParams(options, hello);
}

export function callerOf(hello: HelloOptions, signal: AbortSignal): Caller {
  const { channel, folder, locations, workspace, scope, remote } = hello;
  const client = toClientName(hello.client ?? '');
  return {
    user: OWNER,
    role: 'admin',
    ...(channel === 'mcp' ? { kind: 'agent', via: client ?? 'agent' } : { kind: 'person', via: 'cli', remote }),
    workspace,
    scope,
    local: { folder, locations, client },
    signal,
  };
}
