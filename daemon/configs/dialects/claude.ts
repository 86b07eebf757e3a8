import { join } from 'node:path';
import { NO_VARIABLES, SHELL_VARIABLES } from '../variables.ts';
import { commonKeys, type Dialect, desktopAppFolder, typedKeys } from './dialect.ts';

export const claudeCode: Dialect = {
  title: 'Claude Code',
  syntax: 'json',
  key: 'mcpServers',
  userFiles: ({ homeDir, env }) => [join(env.CLAUDE_CONFIG_DIR || homeDir, '.claude.json')],
  projectFiles: ['.mcp.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: SHELL_VARIABLES,
  ownKeys: ['timeout', 'oauth', 'alwaysLoad', 'headersHelper'],
  ignoresUnknownKeys: true,
  names: /^(?!(workspace|claude-in-chrome|computer-use)$)[\w-]+$/,
  write: typedKeys,
};

export const claudeDesktop: Dialect = {
  title: 'Claude Desktop',
  syntax: 'json',
  key: 'mcpServers',
  userFiles: (user) => [join(desktopAppFolder(user), 'Claude/claude_desktop_config.json')],
  projectFiles: [],
  transports: ['stdio'],
  variables: NO_VARIABLES,
  ownKeys: [],
  write: commonKeys,
};
