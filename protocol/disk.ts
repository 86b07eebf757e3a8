import { statfsSync } from 'node:fs';
import { SkillgestureError } from './errors.ts';

export function freeBytes(folder: string): number {
  const { bavail, bsize } = statfsSync(folder);
  return bavail * bsize;
}

export function diskFull(path: string, consequence: string): SkillgestureError {
  const message = `The disk that holds ${path} is full, so ${consequence}. Free some space and try again.`;
  return new SkillgestureError('DISK_FULL', message);
}
