import { once } from 'node:events';
import { Agent as HttpAgent, request as httpRequest, type IncomingMessage } from 'node:http';
import { Agent as HttpsAgent, request as httpsRequest } from 'node:https';
import { setTimeout as delay } from 'node:timers/promises';
import { ERROR_CODES, errnoOf, messageOf, SkillgestureError, type WireError } from '../../../protocol/errors.ts';
import { parseJson } from '../../../protocol/replies.ts';
import { MAX_TRANSFER_BYTES, readBody } from '../body.ts';
import { PARCEL_TYPE, pack, unpack } from '../parcel.ts';

const CONNECT_MS = 10_000;
const SILENCE_MS = 60_000;
const RATE_LIMIT_WAITS = 3;
const LONGEST_WAIT_SECONDS = 60;

/** Idle connections are dropped well before a server would, so a write is not sent down one that is closing. */
const POOL = { keepAlive: true, timeout: 2000 };
const agents = { http: new HttpAgent(POOL), https: new HttpsAgent(POOL) };

export interface Endpoint {
  name: string;
  url: string;
  token: string;
  ca?: string;
}

type Answer = { error?: Partial<WireError> } | null | undefined;

interface Exchange {
  path: string;
  /** Makes it a POST. */
  body?: object;
  changes: boolean;
  signal: AbortSignal;
}

/** One JSON exchange with a team server. Redirects are not followed, and nothing that may have run is sent twice. */
export async function exchange(endpoint: Endpoint, request: Exchange): Promise<object> {
  for (let waits = 0; ; waits++) {
    const { response, answer } = await send(endpoint, request);
    const { statusCode: status = 0, headers } = response;
    if (status === 200 && answer && typeof answer === 'object') return answer;
    if (status === 429 && waits < RATE_LIMIT_WAITS) {
      const seconds = Math.min(Number(headers['retry-after']) || 1, LONGEST_WAIT_SECONDS);
      await delay(seconds * 1000, undefined, { signal: request.signal });
      continue;
    }
    const { code, message, details } = answer?.error ?? {};
    if (code && Object.hasOwn(ERROR_CODES, code)) {
      const advice = code === 'UNAUTHENTICATED' ? ' Store a new one with `skillgesture remote add`.' : '';
      throw new SkillgestureError(code, `${endpoint.name}: ${message}${advice}`, details);
    }
    // A gateway's time-out or bad answer says nothing of what the server behind it has done.
    const mayHaveRun = request.changes && (status >= 500 || status < 300) && status !== 503;
    throw failure(endpoint, `the answer, HTTP ${status}, is not that of a Skillgesture server`, mayHaveRun);
  }
}

async function send(endpoint: Endpoint, request: Exchange): Promise<{ response: IncomingMessage; answer: Answer }> {
  const { path, body, changes, signal } = request;
  const { type, parts, length } = body ? pack(body) : { type: 'application/json', parts: [], length: 0 };
  const isSecure = endpoint.url.startsWith('https:');
  const outgoing = (isSecure ? httpsRequest : httpRequest)(endpoint.url + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { authorization: `Bearer ${endpoint.token}`, 'content-type': type, 'content-length': length },
    agent: isSecure ? agents.https : agents.http,
    ca: endpoint.ca,
    timeout: CONNECT_MS,
    signal,
  });
  let isConnected = false;
  const onConnected = (): void => {
    isConnected = true;
    outgoing.setTimeout(SILENCE_MS);
  };
  outgoing
    .on('socket', (socket) =>
      outgoing.reusedSocket ? onConnected() : socket.once(isSecure ? 'secureConnect' : 'connect', onConnected),
    )
    .on('timeout', () => outgoing.destroy(new Error('it did not answer in time')))
    .on('error', () => {});
  for (const part of parts) outgoing.write(part);
  outgoing.end();
  try {
    const [response] = (await once(outgoing, 'response')) as [IncomingMessage];
    const bytes = await readBody(response, MAX_TRANSFER_BYTES);
    const answer = response.headers['content-type'] === PARCEL_TYPE ? unpack(bytes) : parseJson(bytes.toString());
    return { response, answer: answer as Answer };
  } catch (error) {
    outgoing.destroy();
    const advice = /CERT|SIGNATURE/.test(errnoOf(error) ?? '')
      ? '; for a private authority, use `remote add --ca`'
      : '';
    throw failure(endpoint, (messageOf(error).trim() || errnoOf(error)) + advice, changes && isConnected);
  }
}

function failure({ name, url }: Endpoint, cause: string, mayHaveRun: boolean): SkillgestureError {
  if (!mayHaveRun) {
    return new SkillgestureError('REMOTE_UNREACHABLE', `The remote ${name} at ${url} cannot be reached (${cause}).`);
  }
  const message = `The remote ${name} at ${url} did not confirm the change (${cause}). Check, then run the command again.`;
  return new SkillgestureError('OUTCOME_UNKNOWN', message);
}
