import type { teamMethods } from '../../protocol/methods/team.ts';
import type { MethodName } from '../../protocol/methods.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call, Feature } from '../operations.ts';

export function createTeamFeature(
  _library: Library,
  _call: Call,
): Feature<typeof teamMethods> & {
  /** The answer of the caller's `remote`, for a call that is meant for one. */
  forward(caller: Caller, name: MethodName, params: unknown): Promise<object> | undefined;
} {
  return { handlers: {}, forward: () => undefined };
}
