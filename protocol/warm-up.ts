import type { EventEmitter } from 'node:events';

const WARM = 'skillgesture:warm';

/** A bundle says that its start is over. The code of a typical start is what a code cache should hold. */
export function announceWarm({ isTypical } = { isTypical: true }): void {
  (process as EventEmitter).emit(WARM, isTypical);
}

/** For the executable that loaded the bundle. The two share no variables, so the news travels as a process event. */
export function onceWarm(listener: (isTypical: boolean) => void): void {
  process.once(WARM, listener);
}
