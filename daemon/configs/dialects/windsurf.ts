import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Json } from '../../../protocol/server-entry.ts';
import { defined } from '../json-values.ts';
import { editorVariables } from '../variables.ts';
import { commonKeys, type Dialect, xdgConfigFolder } from './dialect.ts';

/** Read by the builds from before Windsurf became Devin Desktop. */
const OLDER_FILE = '.codeium/windsurf/mcp_config.json';

export const windsurf: Dialect = {
  title: 'Windsurf',
  syntax: 'json',
  key: 'mcpServers',
  userFiles(user) {
    const [current, older] = [join(xdgConfigFolder(user), 'devin/mcp_config.json'), join(user.homeDir, OLDER_FILE)];
    return [existsSync(dirname(older)) && !existsSync(dirname(current)) ? older : current];
  },
  projectFiles: ['.devin/mcp_config.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: {
    toNeutral: editorVariables().toNeutral,
    write({ name, fallback, source }) {
      if (name) return fallback === undefined ? `\${env:${name}}` : undefined;
      return /^\$\{(env|file):/.test(source) ? source : undefined;
    },
  },
  ownKeys: [],
  write: (entry) => ({ ...commonKeys(entry), ...(entry.transport === 'sse' && { transport: 'sse' }) }),
  forFile({ url, ...others }, path) {
    return defined<Json>({ [path.endsWith(OLDER_FILE) ? 'serverUrl' : 'url']: url, ...others });
  },
};
