export type Finding =
  | { check: string; level: 'ok'; message: string }
  | { check: string; level: 'warning' | 'error'; message: string; mend: string };

export interface Verdicts {
  ok(message: string): Finding;
  warning(message: string, mend: string): Finding;
  error(message: string, mend: string): Finding;
}

export function about(check: string): Verdicts {
  return {
    ok: (message) => ({ check, level: 'ok', message }),
    warning: (message, mend) => ({ check, level: 'warning', message, mend }),
    error: (message, mend) => ({ check, level: 'error', message, mend }),
  };
}

/** A word of a command that the user will paste into a shell. */
export function shellWord(text: string): string {
  return /^[\w@%+=:,./-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
