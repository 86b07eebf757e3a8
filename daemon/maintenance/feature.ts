import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import type { Problem } from '../../protocol/errors.ts';
import { installedService } from '../../protocol/launch.ts';
import type { maintenanceMethods } from '../../protocol/methods/maintenance.ts';
import { requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Feature } from '../operations.ts';

const FIRST_UPKEEP_MS = 60_000;
const UPKEEP_EVERY_MS = 3_600_000;

export function createMaintenanceFeature(library: Library): Feature<typeof maintenanceMethods> {
  const { home, log } = library;
  const stopping = new AbortController();
  let upkeep: Promise<void> | undefined;
  let problems: Problem[] = [];

  async function keepUp(): Promise<void> {
    try {
      problems = await (await import('./daily.ts')).backUpIfDue(library, stopping.signal);
      await (await import('./trim-cache.ts')).trimExtracted(home);
    } catch (error) {
      log.error({ err: error }, 'upkeep failed');
    }
    scheduleUpkeep(UPKEEP_EVERY_MS);
  }

  function scheduleUpkeep(afterMs: number): void {
    setTimeout(() => {
      if (!stopping.signal.aborted) upkeep = keepUp();
    }, afterMs).unref();
  }

  return {
    handlers: {
      async 'backup.create'(caller, { file, withKey }) {
        const { writeBackup } = await import('./backup.ts');
        const signal = AbortSignal.any([caller.signal, stopping.signal]);
        return writeBackup(home, resolve(requireLocal(caller, 'A backup').folder, file), { withKey, signal });
      },
      async 'key.check'() {
        const vault = new (await import('../secrets/vault.ts')).Vault(home);
        const inUse = existsSync(vault.idFile) || existsSync(vault.keyFile);
        if (inUse) vault.digest('');
        return { inUse };
      },
      'setup.list': async (caller) => (await import('./registrations.ts')).listRegistrations(caller),
      'setup.apply': async (caller, args) => (await import('./registrations.ts')).register(library, caller, args),
    },
    start: () => scheduleUpkeep(FIRST_UPKEEP_MS),
    stop() {
      stopping.abort();
      return upkeep;
    },
    async status() {
      const service = installedService(home);
      const backup = (await import('./daily.ts')).describeLastBackup(home);
      return { settings: { ...(service && { service: `${service.name} (${service.manager})` }), backup }, problems };
    },
  };
}
