import { mkdirSync, mkdtempSync, realpathSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export function scratchFolder() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'configs-')));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  return folder;
}

/** Dated in the past, so that no reader waits for it to be saved in full. */
export function savedFile(name, content, folder = scratchFolder()) {
  const path = join(folder, name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  utimesSync(path, 1, 1);
  return path;
}
