import { spawnSync } from 'node:child_process';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { skillText, writeFiles } from '../support/sandbox.ts';

export const has = (program) => spawnSync('sh', ['-c', `command -v ${program}`]).status === 0;
export const modeOf = (path) => statSync(path).mode & 0o777;
export const storeOf = (box) => join(box.home, 'store.mdb');

export async function pushSkills(box, ...names) {
  const files = Object.fromEntries(names.map((name) => [`${name}/SKILL.md`, skillText(name)]));
  await box.cli(['skills', 'push', box.folder(`source-${names[0]}`, files), '--scope', 'global']);
}

export async function skillNames(box) {
  return (await box.cli(['skills', 'list'])).skills.map((skill) => skill.name).sort();
}

/** Changes one stored byte, as a failing disk would. */
export async function flipByteOf(box, text) {
  await box.cli(['stop']);
  const bytes = readFileSync(storeOf(box));
  expect(bytes.includes(text)).toBe(true);
  for (let at = bytes.indexOf(text); at >= 0; at = bytes.indexOf(text)) bytes[at] ^= 1;
  writeFileSync(storeOf(box), bytes);
}

/** A daemon whose waits of a minute or more last a moment. */
export async function startHastyDaemon(box) {
  const preload = join(box.root, 'hasty.cjs');
  writeFileSync(preload, 'const real = setTimeout; setTimeout = (f, ms, ...a) => real(f, ms >= 6e4 ? 100 : ms, ...a);');
  await box.cli(['stop']);
  const { child } = box.start('skillgestured.js', ['--home', box.home], { nodeArgs: ['--require', preload] });
  await new Promise((resolve) => child.stdout.once('data', resolve));
}

/** Puts stand-ins for `systemctl` and `launchctl` on the sandbox's PATH. Without `running`, they refuse everything. */
export function standInManagers(box, { running = true } = {}) {
  const state = box.folder('manager', { calls: '', groups: '' });
  const script = join(import.meta.dirname, 'stand-in-manager.mjs');
  const body = running
    ? `exec "${process.execPath}" "${script}" "${state}" "$@"`
    : 'echo "Failed to connect" >&2; exit 1';
  const program = { data: `#!/bin/sh\n${body}\n`, mode: 0o755 };
  box.env.PATH = `${writeFiles(join(box.root, 'bin'), { systemctl: program, launchctl: program })}:${box.env.PATH}`;
  const lines = (name) => readFileSync(join(state, name), 'utf8').split('\n').filter(Boolean);
  onTestFinished(() => {
    for (const group of lines('groups')) {
      try {
        process.kill(-Number(group), 'SIGKILL');
      } catch {}
    }
  });
  return { state, calls: () => lines('calls') };
}
