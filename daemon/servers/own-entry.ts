import type { ServerEntry } from '../../protocol/server-entry.ts';

export const OWN_ENTRY_NOTE = 'It starts Skillgesture for this client alone, so it is not stored.';

/** Whether `setup` wrote it. Stored, it would carry this machine's paths and one client's name into every config. */
export function isOwnEntry({ args = [] }: ServerEntry): boolean {
  return args.some((arg) => arg.endsWith('/skillgesture-shim.cjs'));
}
