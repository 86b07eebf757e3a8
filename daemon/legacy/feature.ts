import type { legacyMethods } from '../../protocol/methods/legacy.ts';
import { requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Feature } from '../operations.ts';
import { canonicalFolder } from '../registry/checkout.ts';

export function createLegacyFeature(library: Library): Feature<typeof legacyMethods> {
  return {
    handlers: {
      async 'legacy.import'(caller, { dir }) {
        const { importInBatches } = await import('./import.ts');
        return importInBatches(library, canonicalFolder(requireLocal(caller, 'An import').folder, dir));
      },
    },
  };
}
