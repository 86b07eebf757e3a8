import type * as z from 'zod';
import { daemonMethods } from './methods/daemon.ts';
import { legacyMethods } from './methods/legacy.ts';
import { maintenanceMethods } from './methods/maintenance.ts';
import { searchMethods } from './methods/search.ts';
import { serverMethods } from './methods/servers.ts';
import { sessionMethods } from './methods/sessions.ts';
import { skillReadMethods } from './methods/skill-reads.ts';
import { skillWriteMethods } from './methods/skill-writes.ts';
import { syncMethods } from './methods/sync.ts';
import { teamMethods } from './methods/team.ts';
import { workspaceMethods } from './methods/workspaces.ts';

/** Every operation, declared once. Tools, the control RPC and REST all call these. */
export const METHODS = {
  ...daemonMethods,
  ...sessionMethods,
  ...workspaceMethods,
  ...skillReadMethods,
  ...skillWriteMethods,
  ...legacyMethods,
  ...searchMethods,
  ...syncMethods,
  ...serverMethods,
  ...teamMethods,
  ...maintenanceMethods,
};

export type MethodName = keyof typeof METHODS;
type SchemaOf<Name extends MethodName> = ReturnType<(typeof METHODS)[Name]['params']>;

/** What a client sends. */
export type Params<Name extends MethodName> = z.input<SchemaOf<Name>>;
/** What a handler gets: checked, with defaults filled in. */
export type Args<Name extends MethodName> = z.output<SchemaOf<Name>>;
export type Result<Name extends MethodName> = NonNullable<(typeof METHODS)[Name]['result']>;
