import type { Socket } from 'node:net';
import { isJSONRPCRequest, type JSONRPCMessage, type McpServer, type Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { RequestId } from '../../protocol/replies.ts';
import { onSkillsChanged } from '../skills/changes.ts';
import { type Message, Wire } from '../socket/wire.ts';
import { additionsIn, answerAlike, envelopeOf, noteClientName } from './envelope.ts';
import { createMcpServer } from './server.ts';
import type { AgentContext } from './toolbox.ts';

/** A tool call that the SDK has checked and answered. */
interface Precedent {
  id: RequestId;
  envelope: string;
  /** What the SDK added to the result for this era. Absent until it has answered. */
  additions?: string;
}

/**
 * Serves MCP to one shim. The SDK settles the era and answers everything, with one shortcut: its checks cost more
 * than a whole read does, so once it has answered a tool call, later ones in the same envelope are answered alike.
 */
export function serveMcp(socket: Socket, agent: AgentContext): void {
  const wire = new Wire(socket);
  let server: McpServer | undefined;
  let precedent: Precedent | undefined;

  function receive(message: Message): void {
    const { id, method, params } = message;
    const envelope = id !== undefined && method === 'tools/call' ? envelopeOf(params) : undefined;
    if (id !== undefined && envelope !== undefined) {
      const additions = precedent?.envelope === envelope ? precedent.additions : undefined;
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
    if (id !== undefined && envelope !== undefined) precedent = { id, envelope };
    noteClientName(agent, params);
    transport.onmessage?.(message as JSONRPCMessage);
  }

  const transport: Transport = {
    async start() {
      socket.once('close', () => transport.onclose?.());
      wire.listen(receive);
    },
    async send(message) {
      if ('method' in message) return wire.notify(message);
      if (precedent && precedent.additions === undefined && precedent.id === message.id) {
        precedent = 'result' in message ? { ...precedent, additions: additionsIn(message.result) } : undefined;
      }
      wire.reply(message.id ?? null, 'result' in message ? { result: message.result } : { error: message.error });
    },
    close: async () => wire.close(),
  };

  // It is made while the shim is still starting. If that fails, the handshake says so.
  const first = createMcpServer(agent);
  first.catch(() => {});
  const factory = async (): Promise<McpServer> => {
    const isFirst = !server;
    server = await (isFirst ? first : createMcpServer(agent));
    if (isFirst)
      onSkillsChanged(agent.library, agent.caller, () => void server?.server.sendResourceListChanged().catch(() => {}));
    return server;
  };
  serveStdio(factory, { transport });
}
