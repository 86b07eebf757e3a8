import { McpServer } from '@modelcontextprotocol/server';
import { BUILD } from '../../protocol/build.ts';
import { SkillView } from '../skills/view.ts';
import { instructionsFor } from './instructions.ts';
import { type AgentContext, callTool, listTools } from './toolbox.ts';

export const SERVER_INFO = { name: 'skillgesture', version: BUILD.version };

/** The MCP server of one agent, for either era and any transport. Making one changes nothing in the library. */
export async function createMcpServer(agent: AgentContext): Promise<McpServer> {
  const instructions = instructionsFor(await SkillView.open(agent.library, agent.caller));
  const mcp = new McpServer(SERVER_INFO, { instructions });
  // The SDK's own tool registry would answer bad arguments in plain text, not in the product's error form.
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', () => ({ tools: listTools(agent.profile) }));
  mcp.server.setRequestHandler('tools/call', ({ params }) => callTool(agent, params.name, params.arguments));
  return mcp;
}
