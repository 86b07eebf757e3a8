import type { Problem } from '../../protocol/errors.ts';
import type { ConfigReports, serverMethods } from '../../protocol/methods/servers.ts';
import type { Args } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';
import { Switches } from '../registry/switches.ts';
import { Vault } from '../secrets/vault.ts';
import { Turns } from '../sync/turns.ts';
import type { WatchOutcome, WatchRunner } from '../sync/watch-runner.ts';
import { remoteStandpoint } from '../team/remote/standpoint.ts';
import { AmbientServers } from './ambient.ts';
import { Catalog } from './catalog.ts';
import { exportServers } from './exports.ts';
import { importServers } from './import.ts';
import { Links } from './links.ts';
import { getServer, historyOf, listServers, snapshotOf } from './reads.ts';
import { ServerTable } from './records.ts';
import { ConfigBackups } from './sync/backups.ts';
import { ConfigCommands } from './sync/commands.ts';
import { approveServer, deleteServer, restoreServer, saveServer, switchServer } from './writes.ts';

type Operation<Input, Output> = (catalog: Catalog, args: Input) => Output;
type Handler<Input, Output> = (caller: Caller, args: Input) => Promise<Output>;

export interface ServerService extends Required<Pick<Feature<typeof serverMethods>, 'handlers' | 'status'>> {
  runWatch(caller: Caller, args: Args<'configs.watch'>): Promise<WatchOutcome>;
}

export function createService(
  library: Library,
  call: Call,
  watches: WatchRunner<Args<'configs.watch'>>,
): ServerService {
  const { home, store, places } = library;
  const vault = new Vault(home);
  const table = new ServerTable(store, vault);
  const switches = new Switches(store, 'mcp');
  const links = new Links(store);
  const ambient = new AmbientServers(table, links);
  const parts = { table, links, backups: new ConfigBackups(home, vault, links), turns: new Turns() };

  async function open(caller: Caller): Promise<Catalog> {
    const viewpoint = places.viewpoint(caller);
    return new Catalog(caller, viewpoint, table, switches, await ambient.at(viewpoint.places[0]));
  }

  function reading<Input, Output>(operation: Operation<Input, Output | Promise<Output>>): Handler<Input, Output> {
    return async (caller, args) => operation(await open(caller), args);
  }

  function writing<Input, Output>(operation: Operation<Input, Output>): Handler<Input, Output> {
    return reading((catalog, args) => store.write(() => operation(catalog, args)));
  }

  /** The registry is reached through `call`, which takes a caller with a remote to that server. */
  function commandsOf(caller: Caller): ConfigCommands {
    const [place] = places.viewpoint(caller).places;
    return new ConfigCommands(parts, caller, place, remoteStandpoint(library, caller), (name, params) =>
      call(caller, name, params),
    );
  }

  return {
    handlers: {
      'servers.list': reading(listServers),
      'servers.get': reading(getServer),
      'servers.history': reading(historyOf),
      'servers.snapshot': reading(async (catalog, args) => ({
        records: await snapshotOf(catalog, args.reveal_secrets),
      })),
      'servers.export': reading(async (catalog, args) => exportServers(await snapshotOf(catalog, args.reveal_secrets))),
      'servers.import': reading((catalog, args) => importServers(store, catalog, args)),
      'servers.save': writing(saveServer),
      'servers.delete': writing(deleteServer),
      'servers.approve': writing(approveServer),
      'servers.switch': writing(switchServer),
      'servers.restore': writing(restoreServer),
      'configs.push': (caller, args) => commandsOf(caller).push(args),
      'configs.pull': (caller, args) => commandsOf(caller).pull(args),
      'configs.sync': (caller, args) => commandsOf(caller).sync(args),
      'configs.materialize': (caller, args) => commandsOf(caller).materialize(args),
      'configs.migrate': (caller, args) => commandsOf(caller).migrate(args),
      'configs.undo': (caller, args) => commandsOf(caller).undo(args),
      async 'configs.watch'(caller, args) {
        const commands = commandsOf(caller);
        const first = await commands.push(args, 'watch');
        await watches.add(caller, commands.sectionFor(args).location.path, args, watchOutcome(first));
        return first;
      },
      'configs.unwatch': async (caller, args) => ({
        file: await watches.remove(commandsOf(caller).sectionFor(args).location.path),
      }),
    },
    runWatch: async (caller, args) => watchOutcome(await commandsOf(caller).push(args, 'watch')),
    async status(caller) {
      const catalog = await open(caller);
      const winners = catalog.all().flatMap(({ record, shadowedBy }) => (shadowedBy ? [] : [record]));
      const pending = winners.filter((record) => catalog.lastApproved(record) !== record);
      const locked = winners.find(catalog.keyErrorOf);
      const message = locked && catalog.keyErrorOf(locked);
      const keyProblems: Problem[] = message
        ? [{ severity: 'error', file: vault.keyFile, code: 'SECRET_UNAVAILABLE', message }]
        : [];
      const watched = watches.status();
      return {
        counts: { mcpServers: winners.length, mcpServersPending: pending.length },
        watches: watched.watches,
        problems: [...keyProblems, ...catalog.ambient.problems, ...watched.problems],
      };
    },
  };
}

function watchOutcome({ reports }: ConfigReports): WatchOutcome {
  const steps = reports.flatMap(({ file, steps: own }) => own.map((step) => ({ file, ...step })));
  const pushed = steps.filter(({ action }) => action === 'pushed').map(({ name }) => name);
  const problems = steps
    .filter(({ action }) => action === 'failed' || action === 'conflict')
    .map(({ file, name, notes }): Problem => ({ severity: 'error', file, message: `${name}: ${notes.join(' ')}` }));
  return { summary: pushed.length > 0 ? `pushed ${pushed.length}, pending approval` : 'nothing to push', problems };
}
