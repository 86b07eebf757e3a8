import * as z from 'zod';
import { method } from '../method.ts';
import { folder, nothing, sessionId } from '../values.ts';

export interface SearchHit {
  /** `group/name`, or `group/name/subskill`. */
  ref: string;
  name: string;
  description: string;
  /** 1 for an exact name, otherwise from 0.01 to 0.99. Below 0.5 the match is weak. */
  score: number;
}

export interface SearchResult {
  /** `hybrid` when an embedding model took part. */
  mode: 'lexical' | 'hybrid';
  skills: SearchHit[];
}

export interface EmbeddingsInUse {
  /** The model's folder, or its name and endpoint. Never holds a key. */
  model: string;
  /** Absent when the endpoint has not answered yet. */
  dimensions?: number;
}

export const searchMethods = {
  'skills.search': method('read', () =>
    z.strictObject({
      query: z.string().trim().min(1, 'give keywords or describe the task'),
      limit: z.int().min(1).max(50).default(10),
      sessionId: sessionId.optional(),
    }),
  ).returns<SearchResult>(),
  /** Tries the model first. One that does not work changes nothing. */
  'embeddings.use': method('local', () =>
    z.union([
      z.strictObject({ folder }),
      z.strictObject({ url: z.string(), model: z.string().trim().min(1), apiKey: z.string().optional() }),
    ]),
  ).returns<EmbeddingsInUse>(),
  'embeddings.off': method('local', nothing).returns<{ wasOn: boolean }>(),
};
