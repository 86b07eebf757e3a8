import type { IncomingMessage } from 'node:http';
import { SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes, LIMITS } from '../../protocol/limits.ts';

/** Room for the largest file, and for the largest skill, as base64 with the JSON around it. */
export const MAX_FILE_BODY_BYTES = LIMITS.fileBytes * 1.4;
export const MAX_TRANSFER_BYTES = LIMITS.skillBytes * 1.5;

/** Refuses a body past the limit by its declared length, or as soon as that much has come. The connection stays open. */
export async function readBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const checkSize = (bytes: number): void => {
    if (bytes <= maxBytes) return;
    throw new SkillgestureError('LIMIT_EXCEEDED', `The body is past the limit of ${formatBytes(maxBytes)}.`);
  };
  checkSize(Number(message.headers['content-length'] ?? 0));
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false })) {
    size += chunk.length;
    checkSize(size);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks, size);
}
