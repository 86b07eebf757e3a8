import { isObject } from '../../protocol/objects.ts';
import type { RequestId } from '../../protocol/replies.ts';
import { shorten } from '../paging.ts';
import type { Message } from '../socket/wire.ts';
import { type Soon, withValue } from '../soon.ts';
import { toolReplyBytes } from './reply-bytes.ts';
import { type AgentContext, callTool } from './toolbox.ts';

const VERSION = 'io.modelcontextprotocol/protocolVersion';
const CAPABILITIES = 'io.modelcontextprotocol/clientCapabilities';
const CLIENT = 'io.modelcontextprotocol/clientInfo';

/** What the SDK's answer to a call depends on, besides the era and the tool's own result. */
export interface Envelope {
  version?: unknown;
  capabilities?: unknown;
  client?: unknown;
}

/** Nothing for a call that is not of the plain form. */
export function envelopeOf(params: Message['params']): Envelope | undefined {
  if (typeof params?.name !== 'string') return undefined;
  for (const key in params) {
    if (key !== 'name' && !((key === 'arguments' || key === '_meta') && isObject(params[key]))) return undefined;
  }
  const meta = params._meta as Record<string, unknown> | undefined;
  return meta ? { version: meta[VERSION], capabilities: meta[CAPABILITIES], client: meta[CLIENT] } : {};
}

/** What the SDK added to a tool's own result for the era of the call, as JSON members with a comma before each. */
export function additionsIn({ content: _content, isError: _isError, ...additions }: Record<string, unknown>): string {
  return JSON.stringify(additions).slice(1, -1).replace(/^"/, ',"');
}

/** Answers a call in the plain form as the SDK would. `send` must copy the reply if it keeps it. */
export function answerAlike<Sent>(
  agent: AgentContext,
  { id, params }: { id: RequestId; params: Message['params'] },
  additions: string,
  send: (reply: Buffer) => Sent,
): Soon<Sent> {
  const answer = callTool(agent, params?.name as string, params?.arguments as Record<string, unknown>);
  return withValue(answer, (known) => send(toolReplyBytes(id, known, additions)));
}

/** The history names the agent that made each change. */
export function noteClientName({ caller }: AgentContext, params: Message['params']): void {
  const info = params?.clientInfo ?? (isObject(params?._meta) ? params._meta[CLIENT] : undefined);
  if (isObject(info) && typeof info.name === 'string')
    caller.via = `agent ${shorten(info.name.replace(/\p{C}/gu, ''), 60)}`;
}
