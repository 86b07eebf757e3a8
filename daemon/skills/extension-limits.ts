import type { SkillFile } from '../folders/types.ts';

const MIB = 1024 * 1024;
/** A file travels as base64 in one message, and clients drop the connection at 10 MiB. */
const LIMITS = { files: 512, bytes: 16 * MIB, fileBytes: 7 * MIB };

export const PAST_EXTENSION_LIMITS =
  "It is past the MCP Skills extension's limits (512 files, 16 MiB, 7 MiB a file), so only the tools serve it.";

export function fitsExtension(files: Pick<SkillFile, 'size'>[]): boolean {
  const sizes = files.map((file) => file.size);
  const total = sizes.reduce((sum, size) => sum + size, 0);
  return sizes.length <= LIMITS.files && total <= LIMITS.bytes && Math.max(...sizes) <= LIMITS.fileBytes;
}
