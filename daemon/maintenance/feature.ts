import type { maintenanceMethods } from '../../protocol/methods/maintenance.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';

export function createMaintenanceFeature(_library: Library, _call: Call): Feature<typeof maintenanceMethods> {
  return { handlers: {} };
}
