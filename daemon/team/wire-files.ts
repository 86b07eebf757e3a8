import type { WireFiles } from '../../protocol/methods/remote-sync.ts';
import { byPath, checkSkillFiles, loadedFile } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import type { LoadedFile } from '../folders/types.ts';

export async function toWire(files: LoadedFile[]): Promise<WireFiles> {
  const encoded: WireFiles = [];
  for (const { path, bytes, executable } of files) {
    encoded.push({ path, content_b64: bytes.toString('base64'), executable });
    await pace();
  }
  return encoded;
}

/** Takes nothing on trust: the hashes are made here, and the paths and sizes are checked. */
export async function fromWire(encoded: WireFiles): Promise<LoadedFile[]> {
  const files: LoadedFile[] = [];
  for (const { path, content_b64, executable } of encoded) {
    files.push(loadedFile(path, Buffer.from(content_b64, 'base64'), executable));
    await pace();
  }
  checkSkillFiles(files);
  return files.sort(byPath);
}
