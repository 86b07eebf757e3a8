import { execFile } from 'node:child_process';
import { damagedStore } from './backups.ts';
import { SkillgestureError, type WireError } from './errors.ts';
import { ownInstall } from './launch.ts';
import { parseJson } from './replies.ts';

export interface StoreCheck {
  skills: number;
  servers: number;
  /** How many stored files were compared with their hashes. */
  files: number;
  /** Whether anything in it is encrypted. A home also gets a key for its copies of configs, which no store needs. */
  hasSecrets: boolean;
  /** One line for each thing that is damaged or missing. */
  damage: string[];
}

interface CheckOptions {
  copyTo?: string;
  /** Whose cache of compiled code the process starts from. */
  home?: string;
  signal?: AbortSignal;
}

/**
 * Reads a whole store, or with `copyTo` makes a consistent copy and reads that. It takes a process of its own,
 * because LMDB trusts its pages: a missing or mangled one kills whoever reads it.
 */
export function checkStore(path: string, options: CheckOptions = {}): Promise<StoreCheck> {
  const { copyTo, home, signal } = options;
  const { node, script } = ownInstall();
  const args = [script, '--check', path, ...(copyTo ? ['--copy-to', copyTo] : []), ...(home ? ['--home', home] : [])];
  return new Promise((resolve, reject) => {
    execFile(node, args, { signal, maxBuffer: 2 ** 28 }, (failure, stdout) => {
      const outcome = parseJson(stdout) as StoreCheck | WireError | undefined;
      if (outcome && 'code' in outcome) reject(new SkillgestureError(outcome.code, outcome.message, outcome.details));
      else if (outcome) resolve(outcome);
      else if (/^SIG(BUS|SEGV|ABRT|FPE)$/.test(failure?.signal ?? '')) {
        reject(damagedStore(path, `is ${failure?.signal === 'SIGBUS' ? 'cut short' : 'damaged'}`, ''));
      } else reject(failure);
    });
  });
}

/** What is wrong with a store that was refused as damaged, such as `is cut short`. */
export function faultOf(error: unknown): string | undefined {
  return error instanceof SkillgestureError ? (error.details?.fault as string | undefined) : undefined;
}
