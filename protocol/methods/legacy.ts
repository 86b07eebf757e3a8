import * as z from 'zod';
import { method } from '../method.ts';
import { folder } from '../values.ts';

export interface LegacyImport {
  source: string;
  groups: number;
  skills: number;
  sessions: number;
  associations: number;
  /** Refs that the library already has, and keeps as they are. */
  kept: string[];
}

export const legacyMethods = {
  /** Imports a home of the original Skillgesture, and leaves its files untouched. If one is damaged, it imports nothing. */
  'legacy.import': method('local', () => z.strictObject({ dir: folder })).returns<LegacyImport>(),
};
