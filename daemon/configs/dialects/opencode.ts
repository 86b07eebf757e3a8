import { join } from 'node:path';
import { asLiteral } from '../../../protocol/references.ts';
import type { Json } from '../../../protocol/server-entry.ts';
import { defined, isObject } from '../json-values.ts';
import { type Dialect, xdgConfigFolder } from './dialect.ts';

const REFERENCE = /\{(env:[A-Za-z_]\w*|file:[^}]+)\}/;

export const opencode: Dialect = {
  title: 'OpenCode',
  syntax: 'json',
  key: 'mcp',
  userFiles(user) {
    const file = join(xdgConfigFolder(user), 'opencode/opencode.json');
    return [file, `${file}c`];
  },
  projectFiles: ['opencode.json', 'opencode.jsonc', '.opencode/opencode.json'],
  transports: ['stdio', 'http', 'sse'],
  variables: {
    toNeutral: (text) =>
      text
        .split(REFERENCE)
        .map((part, index) => (index % 2 ? `\${${part.replace(/^env:/, '')}}` : asLiteral(part)))
        .join(''),
    write({ name, fallback, source }) {
      if (name) return fallback === undefined ? `{env:${name}}` : undefined;
      return REFERENCE.test(source) ? source.slice(1) : undefined;
    },
    misreads: (literal) => REFERENCE.test(literal),
  },
  ownKeys: ['cwd', 'timeout', 'oauth'],
  canDisable: true,
  isSwitch: (native) => isObject(native) && typeof native.enabled === 'boolean' && Object.keys(native).length === 1,
  toCommon({ environment, ...native }) {
    const [command, ...args] = Array.isArray(native.command) ? native.command : [];
    return { ...native, ...defined<Json>({ env: environment, ...(command === undefined ? {} : { command, args }) }) };
  },
  // OpenCode has one word for both remote transports, and tries them in turn.
  write: ({ command, args = [], env, cwd, url, headers }) =>
    defined<Json>(
      command === undefined
        ? { type: 'remote', url, headers, environment: env, cwd }
        : { type: 'local', command: [command, ...args], environment: env, cwd, headers },
    ),
};
