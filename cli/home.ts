import { existsSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { SkillgestureError } from '../protocol/errors.ts';

/** For the commands that make the home themselves. The others leave that, and this check, to the daemon. */
export function requireRoomForHome(home: string): void {
  let nearest = home;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  if (statSync(nearest).isDirectory()) return;
  const message = `${home} cannot be the home: ${nearest === home ? 'it' : nearest} is not a folder. Give another --home.`;
  throw new SkillgestureError('INVALID_INPUT', message);
}
