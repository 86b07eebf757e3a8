import { spawnSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export const has = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;

/**
 * Puts stand-ins for `systemctl` and `launchctl` first on the PATH of `env`, with their files under `root`. Without
 * `running`, they refuse everything. `end` kills what they have started.
 */
export function putStandIns(root, env, { running = true } = {}) {
  const [state, bin] = [join(root, 'manager'), join(root, 'bin')];
  for (const folder of [state, bin]) mkdirSync(folder, { recursive: true });
  for (const name of ['calls', 'groups']) writeFileSync(join(state, name), '');
  const script = join(import.meta.dirname, 'stand-in-manager.mjs');
  const body = running
    ? `exec "${process.execPath}" "${script}" "${state}" "$@"`
    : 'echo "Failed to connect" >&2; exit 1';
  for (const name of ['systemctl', 'launchctl'])
    writeFileSync(join(bin, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  env.PATH = `${bin}:${env.PATH}`;
  const lines = (name) => readFileSync(join(state, name), 'utf8').split('\n').filter(Boolean);
  function end() {
    for (const group of lines('groups')) {
      try {
        process.kill(-Number(group), 'SIGKILL');
      } catch {}
    }
  }
  return { state, calls: () => lines('calls'), end };
}
