import { join } from 'node:path';
import type { Json, ServerEntry } from '../../../protocol/server-entry.ts';
import { tidy } from '../entry.ts';
import { defined, isObject, mapValues, unlessEmpty } from '../json-values.ts';
import { NO_VARIABLES, soleVariable } from '../variables.ts';
import type { Dialect } from './dialect.ts';

export const codex: Dialect = {
  title: 'Codex',
  syntax: 'toml',
  key: 'mcp_servers',
  userFiles: ({ homeDir, env }) => [join(env.CODEX_HOME || join(homeDir, '.codex'), 'config.toml')],
  projectFiles: ['.codex/config.toml'],
  transports: ['stdio', 'http'],
  variables: NO_VARIABLES,
  ownKeys: ['cwd', 'required', 'startup_timeout_sec', 'tool_timeout_sec', 'enabled_tools', 'disabled_tools'],
  canDisable: true,
  names: /^[\w:@/.-]+$/,
  toCommon: ({ http_headers, ...native }) => ({ ...native, ...defined<Json>({ headers: http_headers }) }),
  liftReferences,
  lowerReferences,
  write: ({ command, args, env, cwd, url, headers }) =>
    defined<Json>({ command, args, env, cwd, url, http_headers: headers }),
};

/** Codex expands nothing. It can pass a variable through under its own name, or use one as a whole header. */
function liftReferences(entry: ServerEntry): ServerEntry {
  const allHeaders = Object.entries(entry.headers ?? {});
  const authorization = allHeaders.find(([name]) => name.toLowerCase() === 'authorization');
  const bearer = authorization && soleVariable(authorization[1], 'Bearer ');
  const headers = allHeaders.filter((header) => !bearer || header !== authorization);
  const env = Object.entries(entry.env ?? {});
  const passesThrough = ([name, value]: [string, string]): boolean => soleVariable(value) === name;
  const passed = env.filter(passesThrough).map(([name]) => name);
  const { env_vars: listed } = entry.extra ?? {};
  return tidy({
    ...entry,
    env: Object.fromEntries(env.filter((pair) => !passesThrough(pair))),
    headers: Object.fromEntries(headers.filter(([, value]) => !soleVariable(value))),
    extra: {
      ...entry.extra,
      ...defined<Json>({
        env_vars: unlessEmpty([...passed, ...(Array.isArray(listed) ? listed : [])]),
        bearer_token_env_var: bearer,
        env_http_headers: unlessEmpty(defined(mapValues(Object.fromEntries(headers), (value) => soleVariable(value)))),
      }),
    },
  });
}

function lowerReferences(entry: ServerEntry): ServerEntry {
  const { env_vars: listed, env_http_headers: named, ...extra } = entry.extra ?? {};
  const items = Array.isArray(listed) ? listed : [];
  const passed = items.filter((item) => typeof item === 'string').map((name) => [name, `\${${name}}`]);
  return tidy({
    ...entry,
    env: { ...Object.fromEntries(passed), ...entry.env },
    headers: { ...entry.headers, ...mapValues(isObject(named) ? named : {}, (name) => `\${${name}}`) },
    extra: { ...extra, ...defined<Json>({ env_vars: unlessEmpty(items.filter((item) => typeof item !== 'string')) }) },
  });
}
