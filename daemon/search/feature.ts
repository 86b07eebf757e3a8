import type { searchMethods } from '../../protocol/methods/search.ts';
import type { Library } from '../library.ts';
import type { Feature } from '../operations.ts';

export function createSearchFeature(_library: Library): Feature<typeof searchMethods> {
  return { handlers: {} };
}
