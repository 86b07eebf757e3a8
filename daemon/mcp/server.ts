import { McpServer } from '@modelcontextprotocol/server';
import { SkillsExtension } from '@modelcontextprotocol/server/ext/skills';
import { BUILD } from '../../protocol/build.ts';
import { toolResult } from '../../protocol/replies.ts';
import { SkillView } from '../skills/view.ts';
import { type AgentContext, callTool, listTools } from './toolbox.ts';

const SERVER_INFO = { name: 'skillgesture', version: BUILD.version };

/**
 * The MCP server of one agent, for either era and any transport. Making one changes nothing in the library, and
 * does not ask who the agent is.
 */
export function createMcpServer(agent: () => AgentContext, instructions?: string): McpServer {
  const mcp = new McpServer(SERVER_INFO, { instructions, extensions: [skillsExtension(agent)] });
  // The SDK's own tool registry would answer bad arguments in plain text, not in the product's error form.
  mcp.server.registerCapabilities({ tools: {} });
  mcp.server.setRequestHandler('tools/list', () => ({ tools: listTools(agent().profile) }));
  mcp.server.setRequestHandler('tools/call', async ({ params }) =>
    toolResult(await callTool(agent(), params.name, params.arguments)),
  );
  return mcp;
}

function skillsExtension(agent: () => AgentContext): SkillsExtension {
  const source = (): Promise<typeof import('./extension/source.ts')> => import('./extension/source.ts');
  const view = async (): Promise<SkillView> => SkillView.open(agent().library, agent().caller);
  return new SkillsExtension({
    source: {
      list: async ({ cursor }) => (await source()).listEntries(await view(), cursor),
      get: async (uri) => (await source()).getEntry(await view(), uri),
      read: async (uri) => (await source()).readFile(await view(), uri),
      readDirectory: async (uri) => (await source()).readDirectory(await view(), uri),
      listResources: async () => (await source()).listResources(await view()),
    },
    onWarning: ({ path, message }) => agent().library.log.warn({ path }, message),
  });
}
