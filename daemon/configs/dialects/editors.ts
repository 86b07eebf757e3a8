import { join } from 'node:path';
import { editorVariables } from '../variables.ts';
import { commonKeys, type Dialect, desktopAppFolder, typedKeys } from './dialect.ts';

export const cursor: Dialect = {
  title: 'Cursor',
  syntax: 'json',
  key: 'mcpServers',
  userFiles: ({ homeDir }) => [join(homeDir, '.cursor/mcp.json')],
  projectFiles: ['.cursor/mcp.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: editorVariables(),
  ownKeys: ['envFile', 'auth'],
  // A bare `url` reads back as http, so only sse has to be named.
  write: (entry) => (entry.transport === 'http' ? commonKeys(entry) : typedKeys(entry)),
};

export const vscode: Dialect = {
  title: 'VS Code',
  syntax: 'json',
  key: 'servers',
  userFiles: (user) => [join(desktopAppFolder(user), 'Code/User/mcp.json')],
  projectFiles: ['.vscode/mcp.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: editorVariables(/^(input|config|command|workspaceFolder):/),
  ownKeys: ['cwd', 'envFile', 'oauth', 'dev', 'sandboxEnabled'],
  write: typedKeys,
};
