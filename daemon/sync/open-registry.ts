import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call } from '../operations.ts';
import { LocalRegistry } from './local-registry.ts';
import type { SkillRegistry } from './registry.ts';

/** The registry that a caller's sync commands work on. */
export async function openRegistry(library: Library, call: Call, caller: Caller): Promise<SkillRegistry> {
  if (caller.remote === undefined) return LocalRegistry.open(library, caller);
  return (await import('../team/remote/registry.ts')).RemoteRegistry.open(call, caller, caller.remote);
}
