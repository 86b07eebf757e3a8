import type { Params, Result } from '../../../protocol/methods.ts';

type RegistryMethod = 'servers.snapshot' | 'servers.import' | 'servers.delete';

/** All that a config sync needs of a registry, be it this daemon's or a team server's. */
export type ServerRegistry = <Name extends RegistryMethod>(name: Name, params: Params<Name>) => Promise<Result<Name>>;
