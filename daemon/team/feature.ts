import type { teamMethods } from '../../protocol/methods/team.ts';
import { METHODS, type MethodName } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';
import type { Hosting } from './hosting.ts';
import type { Remotes } from './remote/remotes.ts';
import type { ServedRegistry } from './served-registry.ts';
import { TeamTable } from './table.ts';

interface TeamFeature extends Feature<typeof teamMethods> {
  /** The answer of the caller's `remote`, for a call that is meant for one. */
  forward(caller: Caller, name: MethodName, params: unknown): Promise<object> | undefined;
}

/** Everything here is loaded on first use, so a home without a team pays for one lookup. */
export function createTeamFeature(library: Library, call: Call): TeamFeature {
  const table = new TeamTable(library.store);
  let hosting: Promise<Hosting> | undefined;
  let remotes: Promise<Remotes> | undefined;
  const host = (): Promise<Hosting> =>
    (hosting ??= import('./hosting.ts').then(({ Hosting }) => new Hosting(library, call, table)));
  const remote = (): Promise<Remotes> =>
    (remotes ??= import('./remote/remotes.ts').then(({ Remotes }) => new Remotes(library, table)));
  const served = async (caller: Caller): Promise<ServedRegistry> =>
    (await import('./served-registry.ts')).ServedRegistry.open(library, caller);
  const resume = async (): Promise<void> => table.get('http') && (await host()).resume();

  return {
    handlers: {
      'http.enable': async (caller, args) => (await host()).enable(caller, args),
      'http.disable': async () => (await host()).disable(),
      async 'token.create'(_, args) {
        const result = await (await import('./tokens.ts')).createToken(table, args);
        library.log.info({ token: result.id, ...args }, 'token created');
        return result;
      },
      'token.list': async () => (await import('./tokens.ts')).listTokens(table),
      async 'token.revoke'(_, args) {
        const result = await (await import('./tokens.ts')).revokeTokens(table, args);
        (await hosting)?.dropEndedTokens();
        library.log.info({ tokens: result.revoked.map(({ id }) => id) }, 'tokens revoked');
        return result;
      },
      'remote.add': async (caller, args) => (await remote()).add(caller, args),
      'remote.list': async () => (await remote()).list(),
      'remote.remove': async (_, { name }) => (await remote()).remove(name),
      'registry.shelves': async (caller, args) => (await served(caller)).shelves(args),
      'registry.list': async (caller, args) => (await served(caller)).list(args),
      'registry.find': async (caller, args) => (await served(caller)).find(args),
      'registry.files': async (caller, args) => (await served(caller)).files(args),
      'registry.write': async (caller, args) => (await served(caller)).write(args),
      'registry.resolved': async (caller) => (await served(caller)).resolved(),
      'skills.files': async (caller, args) => (await import('./skill-files.ts')).skillFiles(library, caller, args),
    },
    forward(caller, name, params) {
      const { remote: remoteName } = caller;
      if (remoteName === undefined || METHODS[name].access === 'local') return undefined;
      return remote().then((known) => known.call(remoteName, caller, name, params));
    },
    start: resume,
    reload: resume,
    stop: async () => (await hosting)?.stop(),
    status: async () => (await hosting)?.status() ?? {},
  };
}
