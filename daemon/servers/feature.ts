import { serverMethods } from '../../protocol/methods/servers.ts';
import type { Args } from '../../protocol/methods.ts';
import type { Library } from '../library.ts';
import { type Call, type Feature, lazyHandlers } from '../operations.ts';
import { WatchRunner } from '../sync/watch-runner.ts';
import type { ServerService } from './service.ts';

type Methods = typeof serverMethods;

/** Most runs of the daemon never touch an MCP server's entry, so the work is loaded at the first call. */
export function createServersFeature(library: Library, call: Call): Feature<Methods> {
  let loading: Promise<ServerService> | undefined;
  const service = (): Promise<ServerService> => {
    loading ??= import('./service.ts').then(({ createService }) => createService(library, call, watches));
    return loading;
  };
  const watches: WatchRunner<Args<'configs.watch'>> = new WatchRunner(library.store, {
    kind: 'mcp',
    run: async (caller, _path, args) => (await service()).runWatch(caller, args),
  });
  return {
    handlers: lazyHandlers(serverMethods, async () => (await service()).handlers),
    start: () => watches.start(),
    stop: () => watches.stop(),
    status: async (caller) => (await service()).status(caller),
  };
}
