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
  /** Imports a home of the original Skillgesture in one transaction, and leaves its files untouched. */
  'legacy.import': method('local', () => z.strictObject({ dir: folder })).returns<LegacyImport>(),
};
