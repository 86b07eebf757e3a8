import type { syncMethods } from '../../protocol/methods/sync.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';

export function createSyncFeature(_library: Library, _call: Call): Feature<typeof syncMethods> {
  return { handlers: {} };
}
