import { SkillgestureError } from '../../protocol/errors.ts';
import type { WireFiles } from '../../protocol/methods/remote-sync.ts';
import { byPath, checkSkillFiles, loadedFile } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import type { LoadedFile } from '../folders/types.ts';

/** Adds the files' bytes to `attachments`. */
export function toWire(files: LoadedFile[], attachments: Buffer[]): WireFiles {
  return files.map(({ path, bytes, executable }) => ({ path, executable, attachment: attachments.push(bytes) - 1 }));
}

/** Takes nothing on trust: the paths and sizes are checked, and the hashes are made here. */
export async function fromWire(sent: WireFiles, attachments: Buffer[]): Promise<LoadedFile[]> {
  const found = sent.map(({ path, executable, attachment }) => {
    const bytes = attachments[attachment];
    if (bytes) return { path, executable, bytes, size: bytes.length };
    throw new SkillgestureError('INVALID_INPUT', `There is no attachment ${attachment}.`);
  });
  checkSkillFiles(found);
  const files: LoadedFile[] = [];
  for (const { path, bytes, executable } of found.sort(byPath)) {
    files.push(loadedFile(path, bytes, executable));
    await pace();
  }
  return files;
}
