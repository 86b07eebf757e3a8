import { execFileSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './sandbox.ts';

/** Builds the product under another version number, and returns its `dist`. */
export function buildVersion(box, version) {
  const dist = join(box.folder(version, { 'package.json': '{"type":"module"}' }), 'dist');
  symlinkSync(join(ROOT, 'node_modules'), join(box.root, version, 'node_modules'));
  execFileSync(process.execPath, ['scripts/build.mjs', '--outdir', dist, '--version', version], { cwd: ROOT });
  return dist;
}
