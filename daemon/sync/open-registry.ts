import { SkillgestureError } from '../../protocol/errors.ts';
import type { Caller } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Call } from '../operations.ts';
import { LocalRegistry } from './local-registry.ts';
import type { SkillRegistry } from './registry.ts';

/** The registry that a caller's sync commands work on. */
export async function openRegistry(library: Library, _call: Call, caller: Caller): Promise<SkillRegistry> {
  if (caller.remote !== undefined) throw new SkillgestureError('NOT_FOUND', `There is no remote ${caller.remote}.`);
  return LocalRegistry.open(library, caller);
}
