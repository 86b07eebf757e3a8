import type { serverMethods } from '../../protocol/methods/servers.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';

export function createServersFeature(_library: Library, _call: Call): Feature<typeof serverMethods> {
  return { handlers: {} };
}
