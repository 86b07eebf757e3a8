import { LRUCache } from 'lru-cache';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { hashBytes } from '../../folders/files.ts';
import type { RouteRequest } from './route.ts';

const DAY_MS = 24 * 3600 * 1000;

const attempts = new LRUCache<string, { digest: string; outcome: Promise<object> }>({ max: 2000, ttl: DAY_MS });

/** A request that repeats an `Idempotency-Key` gets the first one's answer. A failure is not remembered. */
export function onceByKey<Outcome extends object>(
  request: RouteRequest,
  kind: 'skill' | 'server',
  work: () => Promise<Outcome>,
): Promise<Outcome> {
  const { headers, holder, input, workspace } = request;
  const given = headers['idempotency-key'];
  if (given === undefined) return work();
  const key = hashBytes(`${holder.token.id} ${given}`);
  const digest = hashBytes(JSON.stringify([kind, workspace, input]));
  const attempt = attempts.get(key) ?? { digest, outcome: work() };
  if (attempt.digest !== digest) {
    throw new SkillgestureError('INVALID_INPUT', 'That Idempotency-Key was used for another request. Send a new one.');
  }
  attempts.set(key, attempt);
  attempt.outcome.catch(() => attempts.delete(key));
  return attempt.outcome as Promise<Outcome>;
}
