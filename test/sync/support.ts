import fs from 'node:fs';
import { join } from 'node:path';

/** Every file under a folder, as `{ path: content }`. The paths of executables end in `*`. */
export function snapshot(dir, encoding = 'utf8') {
  const files = {};
  for (const path of fs.readdirSync(dir, { recursive: true }).sort()) {
    const stats = fs.statSync(join(dir, path), { throwIfNoEntry: false });
    if (stats?.isFile()) files[path + (stats.mode & 0o100 ? '*' : '')] = fs.readFileSync(join(dir, path), encoding);
  }
  return files;
}

export const read = (...path) => fs.readFileSync(join(...path), 'utf8');
export const append = (file, text) => fs.appendFileSync(file, text);
export const remove = (...path) => fs.rmSync(join(...path), { recursive: true });

/** A report's changes, as `state action name`. */
export const outline = ({ changes }) => changes.map((c) => `${c.state} ${c.action} ${c.ref.replace('default/', '')}`);

export const BOTH = ['--auto-push', '--auto-pull'];

export const bodyOf = async (box, name, ...flags) => (await box.cli(['skills', 'show', name, ...flags])).skill.body;
export const refsOf = async (box, ...flags) => (await box.cli(['skills', 'list', ...flags])).skills.map((s) => s.ref);

/** Changes a record as another machine would: through a folder of its own. */
export async function editInRegistry(box, name, change) {
  const dir = join(fs.mkdtempSync(join(box.root, 'other-')), name);
  await box.cli(['skills', 'pull', name, '--out', dir]);
  if (typeof change === 'string') append(join(dir, 'SKILL.md'), change);
  else change(dir);
  await box.cli(['skills', 'push', dir]);
}
