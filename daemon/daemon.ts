import { BUILD } from '../protocol/build.ts';
import { SkillgestureError } from '../protocol/errors.ts';
import type { ConnectedAgent, daemonMethods, Status, StatusPart } from '../protocol/methods/daemon.ts';
import type { METHODS, MethodName } from '../protocol/methods.ts';
import type { Caller } from './caller.ts';
import { createLegacyFeature } from './legacy/feature.ts';
import type { Library } from './library.ts';
import { createMaintenanceFeature } from './maintenance/feature.ts';
import { type Call, type CallSoon, callHandler, type Feature, type Handlers } from './operations.ts';
import { createSearchFeature } from './search/feature.ts';
import { createServersFeature } from './servers/feature.ts';
import { createSkillsFeature } from './skills/feature.ts';
import { type Soon, withOutcome } from './soon.ts';
import { createSyncFeature } from './sync/feature.ts';
import { createTeamFeature } from './team/feature.ts';

/** What the operations need of the process around them. */
interface Host {
  stop(reason: string): void;
  agents(): ConnectedAgent[];
}

export interface Daemon {
  call: CallSoon;
  start(): void;
  reload(): Promise<void>;
  /** Ends background work, and settles when no call is under way. */
  stop(): Promise<void>;
}

/** Joins the features into one table of operations. */
export function assembleDaemon(library: Library, host: Host): Daemon {
  const { log } = library;
  let callsUnderWay = 0;

  const callSoon = ((caller: Caller, name: MethodName, params: unknown): Soon<object> => {
    callsUnderWay++;
    return withOutcome(
      () => team.forward(caller, name, params) ?? callHandler(handlers, caller, name, params),
      (result) => {
        callsUnderWay--;
        return result;
      },
      (error) => {
        callsUnderWay--;
        if (!(error instanceof SkillgestureError)) log.error({ err: error, method: name }, 'call failed');
        throw error;
      },
    );
  }) as CallSoon;
  const call: Call = async (caller, name, params) => callSoon(caller, name, params);

  const skills = createSkillsFeature(library);
  const legacy = createLegacyFeature(library);
  const search = createSearchFeature(library);
  const sync = createSyncFeature(library, call);
  const servers = createServersFeature(library, call);
  const team = createTeamFeature(library, call);
  const maintenance = createMaintenanceFeature(library);
  const features: Feature<unknown>[] = [skills, legacy, search, sync, servers, team, maintenance];

  /** One feature's failure does not keep the others from their turn. */
  async function runAll(step: 'start' | 'reload' | 'stop'): Promise<void> {
    for (const outcome of await Promise.allSettled(features.map(async (feature) => feature[step]?.()))) {
      if (outcome.status === 'rejected') log.error({ err: outcome.reason }, `could not ${step} a feature`);
    }
  }

  async function status(caller: Caller): Promise<Status> {
    const parts: Partial<StatusPart>[] = await Promise.all(features.map((feature) => feature.status?.(caller) ?? {}));
    return {
      running: true,
      pid: process.pid,
      version: BUILD.version,
      home: library.home,
      uptimeSeconds: Math.round(process.uptime()),
      memoryBytes: process.memoryUsage.rss(),
      agents: host.agents(),
      counts: Object.assign({}, ...parts.map((part) => part.counts)),
      settings: Object.assign({}, ...parts.map((part) => part.settings)),
      watches: parts.flatMap((part) => part.watches ?? []),
      problems: parts.flatMap((part) => part.problems ?? []),
    };
  }

  async function reload(): Promise<void> {
    log.info('reloading');
    library.places.forget();
    await runAll('reload');
  }

  const own: Handlers<typeof daemonMethods> = {
    'daemon.status': status,
    'daemon.reload': () => reload().then(() => ({ reloaded: true })),
    'daemon.stop'() {
      host.stop('asked to stop');
      return { pid: process.pid };
    },
  };

  const handlers: Handlers<typeof METHODS> = {
    ...own,
    ...skills.handlers,
    ...legacy.handlers,
    ...search.handlers,
    ...sync.handlers,
    ...servers.handlers,
    ...team.handlers,
    ...maintenance.handlers,
  };

  return {
    call: callSoon,
    start: () => void runAll('start'),
    reload,
    async stop() {
      await runAll('stop');
      // The pause also lets the last replies be written.
      do await new Promise((resolve) => setTimeout(resolve, 5));
      while (callsUnderWay > 0);
    },
  };
}
