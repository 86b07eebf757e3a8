import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';

export const skillText = (name, body = 'Do it.') => `---\nname: ${name}\ndescription: About ${name}.\n---\n\n${body}\n`;

/** A value is the content, `{ link }` or `{ script }`. */
export function writeTree(root, files) {
  for (const [path, content] of Object.entries(files)) {
    const file = join(root, path);
    fs.mkdirSync(dirname(file), { recursive: true });
    if (typeof content.link === 'string') fs.symlinkSync(content.link, file);
    else fs.writeFileSync(file, content.script ?? content, { mode: content.script ? 0o755 : 0o644 });
  }
  return root;
}

export function tempTree(files = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'sg-')));
  onTestFinished(() => fs.rmSync(root, { recursive: true, force: true }));
  return writeTree(root, files);
}
