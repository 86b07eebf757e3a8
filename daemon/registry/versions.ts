import { SkillgestureError } from '../../protocol/errors.ts';

/** No expectation means that the last write wins. What does not exist is at version 0. */
export function checkVersion(what: string, expectedVersion: number | undefined, currentVersion: number): void {
  if (expectedVersion === undefined || expectedVersion === currentVersion) return;
  const state = currentVersion === 0 ? 'does not exist' : `is at version ${currentVersion}`;
  const message = `${what} ${state}, but version ${expectedVersion} was expected. Read it again, and reapply your change to that.`;
  throw new SkillgestureError('VERSION_CONFLICT', message, { expectedVersion, currentVersion });
}
