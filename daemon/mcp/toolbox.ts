import type { Tool as ListedTool } from '@modelcontextprotocol/server';
import { toWireError } from '../../protocol/errors.ts';
import type { Profile } from '../../protocol/hello.ts';
import { type ToolAnswer, toolFailure } from '../../protocol/replies.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { CallSoon } from '../operations.ts';
import { shorten } from '../paging.ts';
import { type Soon, withOutcome } from '../soon.ts';
import type { Tool } from './tool.ts';
import { SEARCH_TOOLS } from './tools/search.ts';
import { SERVER_TOOLS } from './tools/servers.ts';
import { SKILL_TOOLS } from './tools/skills.ts';

const MESSAGE_CHARS = 4000;

/** One agent's standing with the daemon, on the socket or over HTTP. */
export interface AgentContext {
  library: Library;
  call: CallSoon;
  caller: Caller;
  profile: Profile;
}

const TOOLS: Tool[] = [...SEARCH_TOOLS, ...SKILL_TOOLS, ...SERVER_TOOLS];
const listings = new Map<Profile, ListedTool[]>();

/** Fixed for each profile: it names no skill, so it never changes and never grows. */
export function listTools(profile: Profile): ListedTool[] {
  const listing =
    listings.get(profile) ??
    TOOLS.filter((tool) => tool.profiles.includes(profile)).map(({ name, description, inputSchema, readOnly }) => ({
      name,
      description,
      inputSchema: JSON.parse(JSON.stringify(inputSchema())),
      ...(readOnly && { annotations: { readOnlyHint: true } }),
    }));
  listings.set(profile, listing);
  return listing;
}

/** Never throws: a failure is a result that the model can read. */
export function callTool(
  { call, caller, profile }: AgentContext,
  name: string,
  input: Record<string, unknown> = {},
): Soon<ToolAnswer> {
  const tool = TOOLS.find((candidate) => candidate.name === name && candidate.profiles.includes(profile));
  if (!tool) {
    const message = `The ${profile} profile has no tool "${shorten(name, 100)}". It has: ${listTools(profile)
      .map((listed) => listed.name)
      .join(', ')}.`;
    return toolFailure({ code: 'NOT_FOUND', message });
  }
  return withOutcome(() => tool.run(call, caller, input), succeeded, failed);
}

function succeeded(fields: object): ToolAnswer {
  return { ok: true, fields };
}

function failed(error: unknown): ToolAnswer {
  const failure = toWireError(error);
  return toolFailure({ ...failure, message: shorten(failure.message, MESSAGE_CHARS) });
}
