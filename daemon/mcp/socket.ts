import type { Socket } from 'node:net';
import {
  isJSONRPCRequest,
  type JSONRPCMessage,
  type McpServer,
  type McpServerFactory,
  type Transport,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { onSkillsChanged } from '../skills/changes.ts';
import { type Message, Wire } from '../socket/wire.ts';
import { answerAlike, envelopeOf, noteClientName } from './envelope.ts';
import { instructionsFor } from './instructions.ts';
import { Precedents } from './precedents.ts';
import { takeMcpServer } from './spare.ts';
import type { AgentContext } from './toolbox.ts';

/**
 * Serves MCP to one shim. The SDK settles the era and answers everything, with one shortcut: its checks cost more
 * than a whole read does, so once it has answered a tool call, later ones of that era and envelope are answered alike.
 */
export function serveMcp(socket: Socket, agent: AgentContext): void {
  const wire = new Wire(socket);
  let server: McpServer | undefined;
  const precedents = new Precedents();
  // They are written while the shim is still starting. If that fails, the handshake says so.
  const writing = instructionsFor(agent.library, agent.caller);
  writing.catch(() => {});
  let instructions: string | undefined;

  function receive(message: Message): void {
    const { id, method, params } = message;
    // The SDK would check it and do nothing, while the agent's first call waited.
    if (id === undefined && method === 'notifications/initialized') return;
    const envelope = id !== undefined && method === 'tools/call' ? envelopeOf(params) : undefined;
    const repeated = precedents.repeat(envelope);
    if (repeated === undefined) noteClientName(agent, params);
    if (id !== undefined && envelope) {
      const additions = repeated ?? precedents.find(id, envelope);
      if (additions !== undefined) {
        void answerAlike(agent, { id, params }, additions, (reply) => wire.sendReply(id, reply));
        return;
      }
    }
    // The SDK would drop such a request without a word, and leave its sender waiting.
    if (id !== undefined && method && !isJSONRPCRequest(message)) {
      wire.refuse(id);
      return;
    }
    transport.onmessage?.(message as JSONRPCMessage);
  }

  const transport: Transport = {
    async start() {
      socket.once('close', () => transport.onclose?.());
      wire.listen(receive);
    },
    async send(message) {
      if ('method' in message) return wire.notify(message);
      if ('result' in message && isHandshake(message.result)) message.result.instructions = instructions;
      precedents.noteReply(message);
      wire.reply(message.id ?? null, 'result' in message ? { result: message.result } : { error: message.error });
    },
    close: async () => wire.close(),
  };

  const factory: McpServerFactory = async ({ era }) => {
    precedents.settle(era);
    instructions = await (server ? instructionsFor(agent.library, agent.caller) : writing);
    if (!server)
      onSkillsChanged(agent.library, agent.caller, () => void server?.server.sendResourceListChanged().catch(() => {}));
    server = takeMcpServer(agent);
    return server;
  };
  serveStdio(factory, { transport });
}

/** No other result says what the server can do. */
function isHandshake(result: object): boolean {
  return 'capabilities' in result;
}
