import type { IncomingHttpHeaders } from 'node:http';
import { createMcpHandler, type McpHttpHandler, type McpServerFactory } from '@modelcontextprotocol/server';
import { LRUCache } from 'lru-cache';
import { isObject } from '../../../protocol/objects.ts';
import { isRequestId, parseJson, type RequestId } from '../../../protocol/replies.ts';
import { additionsIn, answerAlike, envelopeOf } from '../../mcp/envelope.ts';
import { instructionsFor } from '../../mcp/instructions.ts';
import { createMcpServer } from '../../mcp/server.ts';
import type { AgentContext } from '../../mcp/toolbox.ts';
import { onSkillsChanged } from '../../skills/changes.ts';
import { jsonBody } from './replies.ts';

/** The headers that the SDK checks a request against. */
const CHECKED_HEADERS = ['content-type', 'accept', 'mcp-protocol-version', 'mcp-method', 'mcp-name'];

interface ToolCall {
  id: RequestId;
  params: Record<string, unknown>;
  /** Equal for two calls that differ only in their id and arguments. */
  form: string;
}

/**
 * MCP for one token, workspace and profile. The SDK answers everything, with the socket's shortcut: the server that it
 * builds for each request costs several reads, so once it has answered a tool call, others of that form are answered alike.
 */
export class AgentEndpoint {
  private readonly handler: McpHttpHandler;
  /** By form: what the SDK added to the tool's result. */
  private readonly precedents = new LRUCache<string, string>({
    maxSize: 50_000,
    sizeCalculation: (_, form) => form.length,
  });
  /** These need no instructions, which every write makes stale. */
  private readonly pastOpening = new WeakSet<Request>();

  constructor(
    private readonly agent: AgentContext,
    timeoutSeconds: number,
  ) {
    const factory: McpServerFactory = async ({ requestInfo }) => {
      const isPastOpening = requestInfo && this.pastOpening.has(requestInfo);
      return createMcpServer(
        () => agent,
        isPastOpening ? undefined : await instructionsFor(agent.library, agent.caller),
      );
    };
    // A stream that stayed silent for the whole time-out would be taken for a stalled connection.
    this.handler = createMcpHandler(factory, { keepAliveMs: Math.min(15_000, timeoutSeconds * 400) });
    onSkillsChanged(agent.library, agent.caller, () => this.handler.notify.resourcesChanged());
    agent.caller.signal.addEventListener('abort', () => void this.handler.close());
  }

  async serve(request: Request, headers: IncomingHttpHeaders, message: unknown): Promise<Response> {
    const call = toolCallIn(message, headers);
    const additions = call && this.precedents.get(call.form);
    if (call && additions !== undefined) {
      return answerAlike(this.agent, call, additions, (reply) => jsonBody(Buffer.from(reply), 200));
    }
    if (isObject(message) && message.method !== 'initialize' && message.method !== 'server/discover') {
      this.pastOpening.add(request);
    }
    const response = await this.handler.fetch(request, { parsedBody: message });
    if (!call || response.status !== 200) return response;
    const text = await response.text();
    // The reply is the whole body, or the one event of a stream.
    const reply = parseJson(/^data: (\{[^\n]*)/m.exec(text)?.[1] ?? text);
    if (isObject(reply) && isObject(reply.result)) this.precedents.set(call.form, additionsIn(reply.result));
    return new Response(text, { headers: response.headers });
  }
}

function toolCallIn(message: unknown, headers: IncomingHttpHeaders): ToolCall | undefined {
  if (!isObject(message) || Object.keys(message).length !== 4) return undefined;
  const { jsonrpc, id, method, params } = message;
  if (jsonrpc !== '2.0' || method !== 'tools/call' || !isRequestId(id) || !isObject(params)) return undefined;
  const envelope = envelopeOf(params);
  if (envelope === undefined) return undefined;
  const form = JSON.stringify([params.name, CHECKED_HEADERS.map((name) => headers[name]), envelope]);
  return { id, params, form };
}
