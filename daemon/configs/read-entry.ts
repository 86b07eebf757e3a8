import { SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes, LIMITS } from '../../protocol/limits.ts';
import type { ConfigClient, Json, JsonObject, ServerEntry, Transport } from '../../protocol/server-entry.ts';
import { DIALECTS } from './dialects/index.ts';
import { mapStrings } from './entry.ts';
import { defined, isObject, mapValues, own } from './json-values.ts';

/** With its description and metadata, an entry still fits one tool result. */
const MAX_ENTRY_BYTES = 24 * 1024;

const TRANSPORTS: Record<string, Transport> = {
  stdio: 'stdio',
  local: 'stdio',
  http: 'http',
  streamablehttp: 'http',
  remote: 'http',
  sse: 'sse',
};

/** Messages name keys and never values, which may be secrets. */
function refuse(cause: string): never {
  throw new SkillgestureError('INVALID_INPUT', cause);
}

export function checkServerName(name: string): void {
  if (!name.trim() || name === '__proto__' || /\p{Cc}|\p{Cs}/u.test(name)) {
    refuse('its name is empty, reserved or holds a control character; rename it');
  }
  if (Buffer.byteLength(name) > LIMITS.idBytes) {
    throw new SkillgestureError('LIMIT_EXCEEDED', `its name is longer than ${LIMITS.idBytes} bytes; shorten it`);
  }
}

/** The neutral form of one entry of a client's file. Throws what is wrong with it, as the end of a sentence. */
export function readEntry(native: Json, client: ConfigClient): ServerEntry {
  if (!isObject(native)) refuse('it is not an object with a "command" or a "url"');
  const serialized = JSON.stringify(native);
  if (serialized.length > MAX_ENTRY_BYTES) {
    throw new SkillgestureError('LIMIT_EXCEEDED', `it is larger than ${formatBytes(MAX_ENTRY_BYTES)}`);
  }
  if (serialized.includes('"__proto__":')) refuse('it has a key named __proto__; remove that');
  const dialect = DIALECTS[client];
  const common = withCommonAliases(dialect.toCommon?.(native) ?? native);
  const { type, command, args, env, cwd, url, headers, disabled, enabled, ...extra } = common;
  const target = { command: readText(command, 'command'), url: readText(url, 'url') };
  const transport = readTransport(type, target);
  const entry = mapStrings(
    {
      transport,
      ...(transport === 'stdio' ? { command: target.command } : { url: target.url }),
      args: readArgs(args),
      env: readMap(env, 'env'),
      cwd: readText(cwd, 'cwd'),
      headers: readMap(headers, 'headers'),
      disabled: disabled === true || enabled === false ? true : undefined,
      extra: mapValues(extra, withPasswordsAsText),
      origin: client,
    },
    (text) => (text.includes('\0') ? refuse('it holds a NUL character') : dialect.variables.toNeutral(text)),
  );
  return dialect.lowerReferences?.(entry) ?? entry;
}

/** Spellings that entries bring along when they are pasted from the docs of other clients. */
function withCommonAliases(native: JsonObject): JsonObject {
  const { serverUrl, httpUrl, ...others } = native;
  const aliased = native.url === undefined ? { ...others, ...defined({ url: httpUrl ?? serverUrl }) } : native;
  const { transport, ...rest } = aliased;
  return typeof transport === 'string' ? { type: transport, ...rest } : aliased;
}

function readTransport(type: Json | undefined, { command, url }: { command?: string; url?: string }): Transport {
  if (!command && !url) refuse('it has neither a "command" nor a "url"');
  if (type === undefined || type === null) {
    if (command && url) refuse('it has both a "command" and a "url"; remove one, or choose with "type"');
    return command ? 'stdio' : 'http';
  }
  const transport = own(TRANSPORTS, String(type).toLowerCase().replace(/[-_ ]/g, ''));
  if (!transport) refuse('its "type" is none of stdio, http and sse');
  if (transport === 'stdio' ? !command : !url) {
    refuse(`a server of type ${transport} needs a "${transport === 'stdio' ? 'command' : 'url'}"`);
  }
  return transport;
}

/** Only text can be concealed, and a password of digits may have been written as a number. */
function withPasswordsAsText(value: Json, key: string): Json {
  if (typeof value === 'number' && /(password|secret|api[-_]?key|^pin)$/i.test(key)) return String(value);
  return isObject(value) ? mapValues(value, withPasswordsAsText) : value;
}

function readText(value: Json | undefined, key: string): string | undefined {
  if (value === undefined || value === null) return undefined;
  if (typeof value !== 'string') refuse(`its "${key}" is not a string`);
  return value.trim() ? value : undefined;
}

function readScalar(value: Json, key: string): string {
  return typeof value === 'object' ? refuse(`its "${key}" holds something other than a string`) : String(value);
}

function readArgs(value: Json | undefined): string[] | undefined {
  if (value === undefined || value === null) return undefined;
  if (!Array.isArray(value)) refuse('its "args" is not a list; write each argument as one string in [ ]');
  return value.map((item) => readScalar(item, 'args'));
}

function readMap(value: Json | undefined, key: string): Record<string, string> | undefined {
  if (value === undefined || value === null) return undefined;
  if (!isObject(value)) refuse(`its "${key}" is not a map of names to values`);
  return defined(mapValues(value, (item) => (item === null ? undefined : readScalar(item, key))));
}
