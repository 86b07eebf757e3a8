import * as z from 'zod';
import { messageOf, SkillgestureError } from '../../../protocol/errors.ts';
import type { Embedder } from './embedder.ts';

export interface Endpoint {
  url: string;
  model: string;
  apiKey?: string;
}

const TIMEOUT_SECONDS = 30;
/** Statuses that blame the texts rather than the endpoint. */
const REFUSED_INPUT = new Set([400, 413, 422]);
const PROBE = 'test';
const LONGEST_REASON = 200;

const Reply = z.object({
  data: z.array(z.object({ index: z.int().optional(), embedding: z.array(z.number()).min(1) })),
});

/** The address to post to, given a server's address, its API's base or the address itself. */
function embeddingsUrl(given: string): URL {
  const url = URL.canParse(given) ? new URL(given) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new SkillgestureError('INVALID_INPUT', 'The endpoint is not a URL such as http://localhost:11434/v1.');
  }
  if (url.username || url.password) {
    throw new SkillgestureError('INVALID_INPUT', 'The URL holds a password. Pass the key with --api-key-env instead.');
  }
  const base = url.pathname.replace(/\/+$/, '') || '/v1';
  url.pathname = base.endsWith('/embeddings') ? base : `${base}/embeddings`;
  return url;
}

/** The address without its query, which may hold a key. */
export function publicUrl(given: string): string {
  const { origin, pathname } = embeddingsUrl(given);
  return origin + pathname;
}

/** Any server that speaks OpenAI's `POST /embeddings`. */
export function openEndpoint({ url: given, model, apiKey }: Endpoint): Embedder {
  const url = embeddingsUrl(given);
  if (apiKey !== undefined && !/^[!-~]+$/.test(apiKey)) {
    throw new SkillgestureError(
      'INVALID_INPUT',
      'The API key is empty or holds a space or a character that is not ASCII.',
    );
  }
  const secrets = [apiKey ?? '', ...url.searchParams.values()].filter((secret) => secret !== '');
  const underWay = new Set<AbortController>();

  function failure(reason: string): SkillgestureError {
    const scrubbed = secrets.reduce((text, secret) => text.replaceAll(secret, '***'), reason);
    const brief = scrubbed.replace(/\s+/g, ' ').trim().slice(0, LONGEST_REASON);
    return new SkillgestureError('REMOTE_UNREACHABLE', `The embeddings endpoint ${publicUrl(given)} ${brief}`);
  }

  async function post(input: string[]): Promise<{ status: number; text: string }> {
    const request = new AbortController();
    const timer = setTimeout(() => request.abort(new Error(`waited ${TIMEOUT_SECONDS} s`)), TIMEOUT_SECONDS * 1000);
    underWay.add(request);
    try {
      const response = await fetch(url, {
        method: 'POST',
        headers: { 'content-type': 'application/json', ...(apiKey && { authorization: `Bearer ${apiKey}` }) },
        body: JSON.stringify({ model, input }),
        // Texts go to the server that the user named and to no other.
        redirect: 'error',
        signal: request.signal,
      });
      return { status: response.status, text: await response.text() };
    } catch (error) {
      const cause = messageOf((error as Error).cause ?? error) || 'no connection';
      throw failure(`did not answer (${cause}). Check that it is running and that the URL is right.`);
    } finally {
      clearTimeout(timer);
      underWay.delete(request);
    }
  }

  function vectorsIn(text: string, expected: number): Float32Array[] {
    try {
      const { data } = Reply.parse(JSON.parse(text));
      const ordered = data.sort((one, other) => (one.index ?? 0) - (other.index ?? 0));
      const isWhole = ordered.length === expected && ordered.every(({ embedding }) => embedding.some(Boolean));
      if (isWhole) return ordered.map(({ embedding }) => Float32Array.from(embedding));
    } catch {
      // Reported below, without the parser's quotation of the reply.
    }
    throw failure(
      'did not answer with a vector for each text. Give the URL of an OpenAI-compatible API, often ending in /v1.',
    );
  }

  async function embed(texts: string[]): Promise<Float32Array[]> {
    const { status, text } = await post(texts);
    if (status === 200) return vectorsIn(text, texts.length);
    // Servers quote parts of a key that they refuse, so their words are left out.
    if (status === 401 || status === 403) throw failure(`refused the key (${status}). Pass one with --api-key-env.`);
    if (!REFUSED_INPUT.has(status)) throw failure(`answered ${status}: ${text}`);
    // A refused text is never sent again, and some servers refuse every text while their model is not loaded.
    if ((await post([PROBE])).status !== 200) throw failure(`answered ${status}: ${text}`);
    // One text that is too long, or a batch that is too large, must not keep the rest from being embedded.
    if (texts.length === 1) return [new Float32Array(0)];
    const half = texts.length >>> 1;
    return [...(await embed(texts.slice(0, half))), ...(await embed(texts.slice(half)))];
  }

  return {
    identity: JSON.stringify([publicUrl(given), model]),
    batchSize: 64,
    embed,
    close: async () => {
      for (const request of underWay) request.abort();
    },
  };
}
