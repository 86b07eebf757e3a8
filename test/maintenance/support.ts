import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { skillText } from '../support/sandbox.ts';
import { putStandIns } from './stand-ins.mjs';

export { has } from './stand-ins.mjs';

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

/** Stand-ins for `systemctl` and `launchctl` that last until the test ends. */
export function standInManagers(box, options = {}) {
  const { end, ...manager } = putStandIns(box.root, box.env, options);
  onTestFinished(end);
  return manager;
}
