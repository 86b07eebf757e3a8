import { SkillgestureError } from '../../protocol/errors.ts';
import { sameJson } from '../../protocol/objects.ts';
import { splitReferences } from '../../protocol/references.ts';
import type { ConfigClient, Json, JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import type { Dialect } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/index.ts';
import { mapStrings, meaningOf, type Place, tidy, withBearerHeader } from './entry.ts';
import { defined, isObject, mapValues, own } from './json-values.ts';
import { readEntry } from './read-entry.ts';

export interface WrittenEntry {
  native: JsonObject;
  /** What the client will not act on, though the server can still start. */
  warnings: string[];
}

function cannotExpress(dialect: Dialect, what: string): never {
  throw new SkillgestureError('INVALID_INPUT', `${dialect.title} cannot express ${what}`);
}

/** The entry in a client's dialect. Throws if the client would run something else than the entry says. */
export function writeEntry(entry: ServerEntry, client: ConfigClient): WrittenEntry {
  const dialect = DIALECTS[client];
  const isAtHome = entry.origin === client;
  if (!dialect.transports.includes(entry.transport) && !isAtHome) cannotExpress(dialect, `${entry.transport} servers`);
  if (entry.disabled && !dialect.canDisable && !isAtHome) cannotExpress(dialect, 'a server that is switched off');

  const { portable, warnings } = withoutForeignKeys(withBearerHeader(entry), dialect, isAtHome);
  const lifted = dialect.liftReferences?.(portable) ?? portable;
  const spelled = mapStrings(lifted, (text, place) => spell(text, place, dialect, isAtHome));
  const off: JsonObject = dialect.canDisable ? { enabled: false } : { disabled: true };
  const keys = dialect.write(spelled);
  return { native: { ...keys, ...spelled.extra, ...keys, ...(entry.disabled && off) }, warnings };
}

/** What an entry reads back as from a client's file. One that the client cannot express is returned as it is. */
export function asSeenBy(entry: ServerEntry, client: ConfigClient): ServerEntry {
  try {
    return readEntry(writeEntry(entry, client).native, client);
  } catch (error) {
    if (error instanceof SkillgestureError) return entry;
    throw error;
  }
}

/** An entry from a client's file, with those parts of the `previous` version that this file had no way to hold. */
export function withLostParts(entry: ServerEntry, previous: ServerEntry): ServerEntry {
  const { origin: client } = entry;
  if (!client || client === previous.origin) return entry;
  const full = withBearerHeader(previous);
  const { portable } = withoutForeignKeys(full, DIALECTS[client], false);
  const lost = defined(
    mapValues(full.extra ?? {}, (value, key) => (own(portable.extra, key) === undefined ? value : undefined)),
  );
  const keepsSse = client === 'opencode' && previous.transport === 'sse' && entry.transport === 'http';
  return tidy({
    ...entry,
    transport: keepsSse ? 'sse' : entry.transport,
    cwd: entry.cwd ?? (portable.cwd === undefined ? previous.cwd : undefined),
    extra: { ...lost, ...entry.extra },
    origin: portable !== full && !entry.extra ? previous.origin : client,
  });
}

function withoutForeignKeys(
  entry: ServerEntry,
  dialect: Dialect,
  isAtHome: boolean,
): { portable: ServerEntry; warnings: string[] } {
  const { cwd, extra } = entry;
  const keys = Object.keys(defined({ cwd, ...extra }));
  const foreign = isAtHome ? [] : keys.filter((key) => !dialect.ownKeys.includes(key));
  if (foreign.length === 0) return { portable: entry, warnings: [] };
  const warnings = [`${dialect.title} has no use for ${foreign.map((key) => `"${key}"`).join(', ')}`];
  if (dialect.ignoresUnknownKeys) return { portable: entry, warnings };
  const kept = defined(mapValues(extra ?? {}, (value, key) => (foreign.includes(key) ? undefined : value)));
  return { portable: { ...entry, cwd: foreign.includes('cwd') ? undefined : cwd, extra: kept }, warnings };
}

function spell(text: string, { field, key }: Place, dialect: Dialect, isAtHome: boolean): string {
  const where = field === 'args' || !key ? field : `${field} ${key}`;
  const parts = splitReferences(text).map((part) => {
    if (typeof part === 'string') {
      if (!dialect.variables.misreads?.(part)) return part;
      return cannotExpress(dialect, `the text of ${where}, part of which it would take for a variable`);
    }
    const written = dialect.variables.write(part);
    if (written !== undefined) return written;
    if (isAtHome && dialect.variables.toNeutral(part.source) === part.source) return part.source;
    // A default may be a secret.
    const shown = part.fallback === undefined ? part.source : `\${${part.name}} with a default`;
    return cannotExpress(
      dialect,
      `${part.name || /^\$\{[\w:./~-]+\}$/.test(shown) ? shown : 'a reference'} in ${where}`,
    );
  });
  return parts.join('');
}

/**
 * What to put in place of `current` so that it means `wanted`, keeping the user's spelling of all that stays the same:
 * a `type` left out, a port written as a number, `$VAR` for `${VAR}`.
 */
export function respell(current: Json | undefined, wanted: JsonObject, client: ConfigClient): Json {
  if (current === undefined) return wanted;
  try {
    const patched = applyChange(current, writeEntry(readEntry(current, client), client).native, wanted);
    return meaningOf(readEntry(patched, client)) === meaningOf(readEntry(wanted, client)) ? patched : wanted;
  } catch (error) {
    if (error instanceof SkillgestureError) return wanted;
    throw error;
  }
}

function applyChange(current: Json, before: Json | undefined, after: Json): Json {
  if (sameJson(before, after)) return current;
  if (!isObject(current) || !isObject(before) || !isObject(after)) return after;
  return defined(
    mapValues({ ...current, ...after }, (_value, key) => {
      const [mine, old, next] = [own(current, key), own(before, key), own(after, key)];
      if (sameJson(old, next)) return mine;
      return mine === undefined || next === undefined ? next : applyChange(mine, old, next);
    }),
  );
}
