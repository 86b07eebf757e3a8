import * as z from 'zod';
import { decide } from '../../../sync/plan.ts';

export const hash = z.string().max(200).nullish();
type Hash = z.output<typeof hash>;

export const nameOrQuery = z
  .strictObject({ name: z.string().optional(), query: z.string().optional() })
  .refine(({ name, query }) => (name === undefined) !== (query === undefined), 'give either name or query');

/** What a client should do with its copy. Without the hash at the last sync, any difference is a conflict. */
export function syncVerdict(local: Hash, server: string | undefined, base: Hash): { action: string; reason: string } {
  const sides = { disk: local || undefined, registry: server, base: base || undefined };
  const { action, reason } = decide(sides, { push: true, pull: true });
  return { action: action === 'none' ? 'in_sync' : action === 'delete-disk' ? 'delete' : action, reason };
}
