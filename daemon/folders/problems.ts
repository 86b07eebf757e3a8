import { errnoOf, messageOf, type Problem, SkillgestureError } from '../../protocol/errors.ts';

const SYSTEM_CAUSES: Record<string, string> = {
  EACCES: 'Permission denied. Check its owner and mode.',
  EPERM: 'Permission denied. Check its owner and mode.',
  ENOENT: 'It does not exist.',
  ENOTDIR: 'It is not a folder.',
  ELOOP: 'Its symbolic links form a loop.',
  EROFS: 'The file system is read-only.',
  ENOSPC: 'The disk is full.',
};

/** The error with `details.file` set: to the file that it already names, else to `file`. */
export function blame(error: unknown, file: string): SkillgestureError {
  if (error instanceof SkillgestureError) {
    return new SkillgestureError(error.code, error.message, { file, ...error.details });
  }
  const errno = errnoOf(error) ?? '';
  return new SkillgestureError(
    errno === 'ENOSPC' ? 'DISK_FULL' : 'INVALID_INPUT',
    SYSTEM_CAUSES[errno] ?? messageOf(error),
    { file: (error as NodeJS.ErrnoException | undefined)?.path ?? file },
  );
}

export function toProblem(error: unknown, fallbackFile: string): Problem {
  const { code, message, details } = blame(error, fallbackFile);
  const line = typeof details?.line === 'number' ? { line: details.line } : {};
  return { severity: 'error', file: String(details?.file), ...line, message, code };
}

export function warning(file: string, message: string): Problem {
  return { severity: 'warning', file, message };
}
