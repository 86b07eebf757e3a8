import { join } from 'node:path';
import { SHELL_VARIABLES } from '../variables.ts';
import { commonKeys, type Dialect, typedKeys } from './dialect.ts';

export const gemini: Dialect = {
  title: 'Gemini CLI',
  syntax: 'json',
  key: 'mcpServers',
  userFiles: ({ homeDir }) => [join(homeDir, '.gemini/settings.json')],
  projectFiles: ['.gemini/settings.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: {
    toNeutral: (text) => text.replace(/\$([A-Za-z_]\w*)/g, '${$1}'),
    write: SHELL_VARIABLES.write,
    misreads: (literal) => /\$([A-Za-z_]|\{[^}]*\})/.test(literal),
  },
  ownKeys: ['cwd', 'timeout', 'trust', 'includeTools', 'excludeTools', 'description', 'oauth'],
  toCommon: ({ httpUrl, ...native }) => (httpUrl === undefined ? native : { ...native, type: 'http', url: httpUrl }),
  write: (entry) => (entry.transport === 'stdio' ? commonKeys(entry) : typedKeys(entry)),
};
