import type { McpServer } from '@modelcontextprotocol/server';
import { createMcpServer } from './server.ts';
import type { AgentContext } from './toolbox.ts';

/** By then the agent that took the last one has its first result. */
const RESTOCK_AFTER_MS = 20;

let spare: ((agent: AgentContext) => McpServer) | undefined;
const restocking = setTimeout(() => {
  spare ??= prepare();
}, RESTOCK_AFTER_MS).unref();

/** A server with no instructions, made ahead of time if agents do not come too fast. It takes half a millisecond. */
export function takeMcpServer(agent: AgentContext): McpServer {
  const giveTo = spare ?? prepare();
  spare = undefined;
  restocking.refresh();
  return giveTo(agent);
}

function prepare(): (agent: AgentContext) => McpServer {
  let owner: AgentContext;
  const server = createMcpServer(() => owner);
  return (agent) => {
    owner = agent;
    return server;
  };
}
