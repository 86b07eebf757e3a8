import type { McpHttpHandler, McpServerFactory } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { PROFILES } from '../../../protocol/hello.ts';
import { parseJson, RPC_CODES } from '../../../protocol/replies.ts';
import { skillScope } from '../../../protocol/values.ts';
import type { AgentContext } from '../../mcp/toolbox.ts';
import { parseParams } from '../../operations.ts';
import type { Gate, Holder } from './gate.ts';
import { json } from './replies.ts';

/** What the shim takes as flags. */
export const mcpQuery = z.object({
  workspace_id: z.string().optional(),
  profile: z.enum(PROFILES).default('cc'),
  scope: skillScope.optional(),
});

/** MCP over Streamable HTTP. There are no sessions: each request is served under the token that it bears. */
export class McpEndpoint {
  private readonly handlers = new WeakMap<Holder, Map<string, Promise<McpHttpHandler>>>();
  /** Instructions go only into an opening's answer, and every write makes them stale. */
  private readonly toolCalls = new WeakSet<Request>();

  constructor(private readonly gate: Gate) {}

  async serve(holder: Holder, request: Request, query: object, body: Buffer | undefined): Promise<Response> {
    const { workspace_id, profile, scope } = parseParams(mcpQuery, query);
    const caller = holder.caller('mcp', workspace_id);
    const parsedBody = body && parseJson(body.toString());
    if (body && parsedBody === undefined) {
      const error = { code: RPC_CODES.parseError, message: 'The body is not JSON.' };
      return json({ jsonrpc: '2.0', id: null, error }, 400);
    }
    const handlers = this.handlers.get(holder) ?? new Map<string, Promise<McpHttpHandler>>();
    const key = `${profile} ${scope} ${caller.workspace}`;
    const handler =
      handlers.get(key) ??
      this.open({ library: this.gate.services.library, call: holder.call, caller: { ...caller, scope }, profile });
    this.handlers.set(holder, handlers.set(key, handler));
    if ((parsedBody as { method?: string } | undefined)?.method === 'tools/call') this.toolCalls.add(request);
    return (await handler).fetch(request, { parsedBody });
  }

  private async open(agent: AgentContext): Promise<McpHttpHandler> {
    const [{ createMcpHandler }, { createMcpServer }, { onSkillsChanged }] = await Promise.all([
      import('@modelcontextprotocol/server'),
      import('../../mcp/server.ts'),
      import('../../skills/changes.ts'),
    ]);
    const keepAliveMs = Math.min(15_000, this.gate.settings.timeoutSeconds * 400);
    const factory: McpServerFactory = ({ requestInfo }) =>
      createMcpServer(agent, { withInstructions: !(requestInfo && this.toolCalls.has(requestInfo)) });
    const handler = createMcpHandler(factory, { keepAliveMs });
    onSkillsChanged(agent.library, agent.caller, () => handler.notify.resourcesChanged());
    agent.caller.signal.addEventListener('abort', () => void handler.close());
    return handler;
  }
}
