import type { EventEmitter } from 'node:events';

const WARM = 'skillgesture:warm';

/** A bundle says that it is running the code which most starts need, so that a code cache is now worth making. */
export function announceWarm(): void {
  (process as EventEmitter).emit(WARM);
}

/** For the executable that loaded the bundle. The two share no variables, so the news travels as a process event. */
export function onceWarm(listener: () => void): void {
  process.once(WARM, listener);
}
