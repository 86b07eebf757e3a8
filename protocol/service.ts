export const MANAGERS = ['systemd', 'launchd'] as const;
export type Manager = (typeof MANAGERS)[number];

const MANAGER_TIMEOUT_MS = 15_000;

/** What `service install` leaves in the home, so that clients start the daemon through its manager. */
export interface Service {
  manager: Manager;
  /** The units' name without a suffix, or the LaunchAgent's label. */
  name: string;
  socketActivated: boolean;
  node: string;
  script: string;
  files: string[];
  /** Run in turn when nothing listens. Only the last has to succeed. */
  start: string[][];
}

/** Runs `systemctl` or `launchctl`. */
export function runManager([program = '', ...args]: string[]): Promise<{ ok: boolean; output: string }> {
  // Some clients give their servers a bare environment, in which `systemctl --user` cannot find the manager.
  const env = { XDG_RUNTIME_DIR: `/run/user/${process.getuid?.()}`, ...process.env };
  const { execFile } = process.getBuiltinModule('node:child_process');
  return new Promise((resolve) => {
    execFile(program, args, { env, timeout: MANAGER_TIMEOUT_MS }, (error, stdout, stderr) =>
      resolve({ ok: !error, output: (stdout + stderr).trim() || (error?.message ?? '') }),
    );
  });
}
