import { type ErrorCode, SkillgestureError } from '../../../protocol/errors.ts';
import { pack } from '../parcel.ts';

type Fields = Record<string, string>;

const STATUSES: Record<ErrorCode, number> = {
  INVALID_INPUT: 400,
  INVALID_FOLDER: 400,
  INVALID_CONFIG: 400,
  UNAUTHENTICATED: 401,
  FORBIDDEN: 403,
  NOT_FOUND: 404,
  SESSION_NOT_FOUND: 404,
  GROUP_NOT_FOUND: 404,
  SKILL_NOT_FOUND: 404,
  SUBSKILL_NOT_FOUND: 404,
  RESOURCE_NOT_FOUND: 404,
  SERVER_NOT_FOUND: 404,
  VERSION_NOT_FOUND: 404,
  AMBIGUOUS_NAME: 409,
  SKILL_NOT_ACTIVE: 409,
  VERSION_CONFLICT: 409,
  LIMIT_EXCEEDED: 413,
  RATE_LIMITED: 429,
  SECRET_UNAVAILABLE: 500,
  STORE_CORRUPT: 500,
  STORE_TOO_NEW: 500,
  INTERNAL_ERROR: 500,
  REMOTE_UNREACHABLE: 502,
  OUTCOME_UNKNOWN: 502,
  DAEMON_UNAVAILABLE: 503,
  DISK_FULL: 507,
};

const NOT_FOR_BROWSERS = {
  'content-security-policy': "default-src 'none'; sandbox",
  'cross-origin-resource-policy': 'same-origin',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-store',
};

export function json(body: object, status = 200, more?: Fields): Response {
  return jsonBody(JSON.stringify(body), status, more);
}

export function jsonBody(body: string | Buffer, status: number, more?: Fields): Response {
  const headers = {
    'content-type': 'application/json',
    'cache-control': 'no-store',
    'x-content-type-options': 'nosniff',
  };
  return new Response(body, { status, headers: Object.assign(headers, more) });
}

/** JSON, unless the answer has attachments. */
export function parcel(answer: object): Response {
  if (!(answer as { attachments?: Buffer[] }).attachments) return json(answer);
  const { type, parts, length } = pack(answer);
  const headers = { 'content-type': type, 'content-length': String(length), ...NOT_FOR_BROWSERS };
  return new Response(ReadableStream.from(parts.filter((part) => part.length > 0)), { headers });
}

export function noContent(): Response {
  return new Response(null, { status: 204 });
}

/** Somebody's file. Whatever it claims to be, a browser saves it, and would run nothing in it if made to show it. */
export function download(body: Buffer | ReadableStream, name: string, type: string, etag: string): Response {
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (char) => `%${char.charCodeAt(0).toString(16)}`);
  return new Response(body, {
    headers: {
      'content-type': type,
      'content-disposition': `attachment; filename*=UTF-8''${encoded}`,
      ...NOT_FOR_BROWSERS,
      etag,
    },
  });
}

/** A conflict is 412 for a request that stated a precondition. */
export function failure({ code, message, details }: SkillgestureError, isConditional = false): Response {
  const status = code === 'VERSION_CONFLICT' && isConditional ? 412 : STATUSES[code];
  return json({ error: { code, message, details } }, status, {
    ...(code === 'UNAUTHENTICATED' && { 'www-authenticate': 'Bearer realm="skillgesture"' }),
    ...(code === 'RATE_LIMITED' && { 'retry-after': String(details?.retryAfterSeconds) }),
  });
}

export function wrongVerb(allowed: string[]): Response {
  const allow = allowed.join(', ');
  return json({ error: { code: 'INVALID_INPUT', message: `This route takes only ${allow}.` } }, 405, { allow });
}

export function etagOf(id: string, revision: number): string {
  return `"${id}.${revision}"`;
}

/** Proxies that compress an answer mark its tag as weak, and it still names the same state. */
export function checkIfMatch(ifMatch: string | undefined, etag: string): void {
  const tags = ifMatch?.split(',').map((tag) => tag.trim().replace(/^(?:W\/)?"?(.*?)"?$/, '"$1"'));
  if (!tags || tags.includes(etag) || tags.includes('"*"')) return;
  const message = 'It has changed since that ETag. Read it again, and reapply your change to that.';
  throw new SkillgestureError('VERSION_CONFLICT', message, { etag });
}
