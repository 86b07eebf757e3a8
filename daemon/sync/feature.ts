import { syncMethods } from '../../protocol/methods/sync.ts';
import type { Library } from '../library.ts';
import { type Call, type Feature, lazyHandlers } from '../operations.ts';
import { exists } from './disk.ts';
import type { FolderOptions } from './handlers.ts';
import { createOwnCopyTest } from './own-copies.ts';
import type { SyncService } from './service.ts';
import { openSyncTables } from './tables.ts';
import { WatchRunner } from './watch-runner.ts';

/** The engine is loaded when it is first needed, so a daemon that only serves agents never pays for it. */
export function createSyncFeature(library: Library, call: Call): Feature<typeof syncMethods> {
  const tables = openSyncTables(library.store);
  library.ambient.isOwnCopy = createOwnCopyTest(tables);

  let opened: Promise<SyncService> | undefined;
  function service(): Promise<SyncService> {
    opened ??= import('./service.ts').then(({ SyncService }) => new SyncService(library, call, tables));
    return opened;
  }

  const watches = new WatchRunner<FolderOptions>(library.store, {
    kind: 'skills',
    probe: async (root) => (await import('./folder-watch.ts')).probeSkills(root, library.home),
    run: async (...args) => (await import('./handlers.ts')).pushWatched(await service(), ...args),
  });

  return {
    handlers: lazyHandlers(syncMethods, async () =>
      (await import('./handlers.ts')).createHandlers(await service(), watches),
    ),
    async start() {
      watches.start();
      const [interrupted] = tables.journal.under('/');
      if (interrupted) await (await service()).recovered();
    },
    stop: () => watches.stop(),
    async status() {
      const watched = watches.status();
      const reported = new Set(watched.problems.map(({ file }) => file));
      const leftOut = Array.from(tables.leftOut.under('/'), ([, problem]) => problem);
      const current = leftOut.filter(({ file }) => !reported.has(file) && exists(file));
      const unfinished = (await (await opened)?.recovered()) ?? [];
      return { watches: watched.watches, problems: [...watched.problems, ...current, ...unfinished] };
    },
  };
}
