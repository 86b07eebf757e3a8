import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { parseJson } from '../../../protocol/replies.ts';
import type { Input, RouteRequest } from './route.ts';

const FLAG = /^(enabled|executable|reveal_secrets|include_\w+)$/;
const FLAG_SPELLINGS = new Map([
  ['True', true],
  ['1', true],
  ['False', false],
  ['0', false],
]);

/** The query and the JSON body together. A field that is `null` counts as left out, as many clients mean it. */
export function inputOf(query: Record<string, string>, body: Buffer | undefined): Input {
  const input: Input = query;
  for (const [key, value] of Object.entries(query)) {
    if (FLAG.test(key)) input[key] = FLAG_SPELLINGS.get(value) ?? value;
  }
  if (!body?.length) return input;
  // Whatever its declared type: `curl -d` calls JSON a form, and with no cookies there is no forgery to guard against.
  const parsed = parseJson(legacyHookDecode(body));
  if (!parsed || typeof parsed !== 'object' || Array.isArray(parsed)) {
    throw new SkillgestureError('INVALID_INPUT', 'The body must be one JSON object.');
  }
  return { ...input, ...Object.fromEntries(Object.entries(parsed).filter(([, value]) => value !== null)) };
}

/** MemoryLayer's clients ask for a private record with `user_id`. It can name only the token's own user. */
export function withUserAsScope({ input, holder }: RouteRequest, privateScopes: [string, ...string[]]): Input {
  const { user_id: named, ...rest } = input;
  if (named === undefined) return rest;
  const { user } = holder.token;
  if (typeof named !== 'string' || named.normalize('NFC').toLowerCase() !== user) {
    throw new SkillgestureError('FORBIDDEN', `user_id: this token writes only for ${user}.`);
  }
  const { scope = privateScopes[0] } = rest;
  if (privateScopes.includes(scope as string)) return { ...rest, scope };
  throw new SkillgestureError('INVALID_INPUT', 'user_id asks for a private record, and scope for a shared one.');
}
