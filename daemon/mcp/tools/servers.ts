import { methodTool, type Tool } from '../tool.ts';

const SCOPE = 'Default: project';

export const SERVER_TOOLS: Tool[] = [
  methodTool({
    name: 'mcp_servers_list',
    description: 'List the MCP server entries that apply here. Secrets show as ***.',
    profiles: ['full'],
    readOnly: true,
    method: 'servers.list',
    fields: {
      name: '',
      transport: '',
      enabled: '',
      include_shadowed: '',
      limit: '',
      offset: 'next_offset of the last page',
    },
  }),
  methodTool({
    name: 'mcp_servers_get',
    description: 'Get one MCP server entry by name or server_id. Secrets show as ***.',
    profiles: ['full'],
    readOnly: true,
    method: 'servers.get',
    fields: { name: '', server_id: '' },
  }),
  methodTool({
    name: 'mcp_servers_save',
    description:
      'Create or patch an MCP server entry. It stays unused until the user runs `skillgesture mcp approve NAME`. ' +
      'Write ${VAR} for keys. *** keeps a stored secret, unless you change what the entry runs or connects to.',
    profiles: ['full'],
    readOnly: false,
    method: 'servers.save',
    fields: {
      name: 'Required',
      transport: '',
      command: 'For stdio',
      args: '',
      env: '',
      url: 'For http and sse',
      headers: '',
      description: '',
      enabled: '',
      metadata: '',
      scope: SCOPE,
      expected_version: '',
    },
  }),
  methodTool({
    name: 'mcp_servers_delete',
    description: 'Remove a stored MCP server entry by server_id or name. The user can restore it.',
    profiles: ['full'],
    readOnly: false,
    method: 'servers.delete',
    fields: { server_id: '', name: '' },
  }),
  methodTool({
    name: 'mcp_servers_import',
    description:
      'Save several MCP server entries, given as in .mcp.json. Each stays unused until the user approves it.',
    profiles: ['full'],
    readOnly: false,
    method: 'servers.import',
    fields: { mcpServers: 'Each name with its entry, or a whole .mcp.json or .claude.json', scope: SCOPE },
  }),
];
