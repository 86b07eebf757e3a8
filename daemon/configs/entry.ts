import type { Json, JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import { canonical, defined, isObject, mapValues, unlessEmpty } from './json-values.ts';

/** Where in an entry a string sits. `key` is its name in a map, or for an argument the argument before it. */
export interface Place {
  field: 'command' | 'args' | 'env' | 'cwd' | 'url' | 'headers' | 'extra';
  key: string;
  /** For an argument, which one it is. */
  index?: number;
  /** Within `extra`, the key of the object that holds it. */
  parent?: string;
}

const PARTS = ['command', 'args', 'env', 'cwd', 'url', 'headers', 'disabled', 'extra', 'origin'] as const;

/** In a fixed order, without undefined or empty parts. */
export function tidy(entry: ServerEntry): ServerEntry {
  const tidied: Record<string, unknown> & Pick<ServerEntry, 'transport'> = { transport: entry.transport };
  for (const part of PARTS) {
    const value = entry[part];
    if (typeof value === 'object' ? unlessEmpty(value) : value !== undefined) tidied[part] = value;
  }
  return tidied;
}

export function mapStrings(entry: ServerEntry, change: (text: string, place: Place) => string): ServerEntry {
  const single = (field: 'command' | 'cwd' | 'url'): string | undefined => {
    const text = entry[field];
    return text === undefined ? undefined : change(text, { field, key: '' });
  };
  const map = (field: 'env' | 'headers'): Record<string, string> | undefined =>
    entry[field] && mapValues(entry[field], (text, key) => change(text, { field, key }));
  const nested = (value: Json, key: string, parent?: string): Json => {
    if (typeof value === 'string') return change(value, { field: 'extra', key, parent });
    if (Array.isArray(value)) return value.map((item, index) => nested(item, asFlag(value[index - 1]) ?? key, parent));
    return isObject(value) ? mapValues(value, (item, name) => nested(item, name, key)) : value;
  };
  return tidy({
    ...entry,
    env: map('env'),
    headers: map('headers'),
    command: single('command'),
    args: entry.args?.map((text, index, all) => change(text, { field: 'args', key: all[index - 1] ?? '', index })),
    cwd: single('cwd'),
    url: single('url'),
    extra: entry.extra && mapValues(entry.extra, nested),
  });
}

export function asFlag(value: Json | undefined): string | undefined {
  return typeof value === 'string' && /^--?[\w-]+$/.test(value) ? value : undefined;
}

export function stringsOf(entry: ServerEntry): [text: string, place: Place][] {
  const strings: [string, Place][] = [];
  mapStrings(entry, (text, place) => {
    strings.push([text, place]);
    return text;
  });
  return strings;
}

/** Adds the header that Codex's `bearer_token_env_var` stands for, which is how every other client says it. */
export function withBearerHeader(entry: ServerEntry): ServerEntry {
  const { bearer_token_env_var: variable, ...extra } = entry.extra ?? {};
  if (typeof variable !== 'string') return entry;
  return tidy({ ...entry, extra, headers: { Authorization: `Bearer \${${variable}}`, ...entry.headers } });
}

/** Equal for two entries exactly when they mean the same. */
export function meaningOf(entry: ServerEntry): string {
  return canonical(tidy({ ...withBearerHeader(entry), origin: undefined }));
}

/** The entry as Claude Code spells it, with nothing left out: the shape of the tools and of REST. */
export function toPlainObject({ transport, extra, origin: _origin, ...fields }: ServerEntry): JsonObject {
  return { type: transport, ...defined<Json>(fields), ...extra };
}
