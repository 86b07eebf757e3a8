import type { Socket } from 'node:net';
import type { JSONRPCMessage, Transport } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import { Wire } from '../socket/wire.ts';
import { createMcpServer } from './server.ts';
import type { AgentContext } from './toolbox.ts';

/** Serves MCP to one shim. The SDK settles the era from the first request. */
export function serveMcp(socket: Socket, agent: AgentContext): void {
  const wire = new Wire(socket);
  const transport: Transport = {
    async start() {
      socket.once('close', () => transport.onclose?.());
      wire.listen((message) => transport.onmessage?.(message as JSONRPCMessage));
    },
    async send(message) {
      if ('method' in message) wire.notify(message);
      else wire.reply(message.id ?? null, 'result' in message ? { result: message.result } : { error: message.error });
    },
    close: async () => wire.close(),
  };
  serveStdio(() => createMcpServer(agent), { transport });
}
