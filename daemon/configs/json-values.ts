import { isObject as isAnyObject } from '../../protocol/objects.ts';
import type { Json, JsonObject } from '../../protocol/server-entry.ts';

export const isObject = isAnyObject as (value: unknown) => value is JsonObject;

/** Keys come from users' files, so `constructor` must not find anything inherited. */
export function own<T>(object: Record<string, T> | undefined, key: string): T | undefined {
  return object && Object.hasOwn(object, key) ? object[key] : undefined;
}

export function valueAt(root: Json | undefined, path: readonly string[]): Json | undefined {
  return path.reduce<Json | undefined>((value, key) => (isObject(value) ? own(value, key) : undefined), root);
}

/** A copy of `root` with `value` at `path`, which shares every part that did not change. */
export function withValueAt(root: Json | undefined, [key, ...rest]: readonly string[], value: JsonObject): JsonObject {
  if (key === undefined) return value;
  const object = isObject(root) ? root : {};
  return { ...object, [key]: withValueAt(own(object, key), rest, value) };
}

export function mapValues<T, U>(object: Record<string, T>, change: (value: T, key: string) => U): Record<string, U> {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}

/** Without the keys whose value is undefined. */
export function defined<T>(object: Record<string, T | undefined>): Record<string, T> {
  return Object.fromEntries(Object.entries(object).filter((pair): pair is [string, T] => pair[1] !== undefined));
}

export function unlessEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** JSON that does not depend on the order of keys. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_key, part: unknown) =>
    isObject(part) ? Object.fromEntries(Object.entries(part).sort(([a], [b]) => (a < b ? -1 : 1))) : part,
  );
}
