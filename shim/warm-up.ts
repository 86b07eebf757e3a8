/** The process event by which the shim's bundle tells `boot.ts` that its start is over. */
export const SHIM_IS_WARM = 'skillgesture:shim-is-warm';
