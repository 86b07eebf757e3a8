/** The process event by which the daemon's bundle tells `boot.ts` that it has begun to serve an agent. */
export const AGENT_ARRIVED = 'skillgesture:agent-arrived';
