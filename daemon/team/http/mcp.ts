import type { IncomingHttpHeaders } from 'node:http';
import * as z from 'zod';
import { PROFILES } from '../../../protocol/hello.ts';
import { parseJson, RPC_CODES } from '../../../protocol/replies.ts';
import { skillScope } from '../../../protocol/values.ts';
import { parseParams } from '../../operations.ts';
import type { Gate, Holder } from './gate.ts';
import type { AgentEndpoint } from './mcp-agent.ts';
import { json } from './replies.ts';

/** What the shim takes as flags. */
export const mcpQuery = z.object({
  workspace_id: z.string().optional(),
  profile: z.enum(PROFILES).default('cc'),
  scope: skillScope.optional(),
});

interface McpRequest {
  request: Request;
  headers: IncomingHttpHeaders;
  query: object;
  body: Buffer | undefined;
}

/** MCP over Streamable HTTP. There are no sessions: each request is served under the token that it bears. */
export class McpEndpoint {
  private readonly agents = new WeakMap<Holder, Map<string, Promise<AgentEndpoint>>>();

  constructor(private readonly gate: Gate) {}

  async serve(holder: Holder, { request, headers, query, body }: McpRequest): Promise<Response> {
    const { workspace_id, profile, scope } = parseParams(mcpQuery, query);
    const caller = holder.caller('mcp', workspace_id);
    const message = body && parseJson(body.toString());
    if (body && message === undefined) {
      const error = { code: RPC_CODES.parseError, message: 'The body is not JSON.' };
      return json({ jsonrpc: '2.0', id: null, error }, 400);
    }
    const { services, settings } = this.gate;
    const agents = this.agents.get(holder) ?? new Map<string, Promise<AgentEndpoint>>();
    const key = `${profile} ${scope} ${caller.workspace}`;
    const opening =
      agents.get(key) ??
      import('./mcp-agent.ts').then(({ AgentEndpoint }) => {
        const agent = { library: services.library, call: holder.call, caller: { ...caller, scope }, profile };
        return new AgentEndpoint(agent, settings.timeoutSeconds);
      });
    this.agents.set(holder, agents.set(key, opening));
    const endpoint = await opening;
    holder.requireActive();
    return endpoint.serve(request, headers, message);
  }
}
