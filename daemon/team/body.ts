import type { IncomingMessage } from 'node:http';
import { SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes, LIMITS } from '../../protocol/limits.ts';

/** Room for the largest file as base64, with the JSON around it. */
export const MAX_FILE_BODY_BYTES = LIMITS.fileBytes * 1.4;
/** Room for the largest skill at the end of a batch. */
export const MAX_TRANSFER_BYTES = LIMITS.skillBytes + LIMITS.messageBytes;

/** Refuses a body past the limit by its declared length, or as soon as that much has come. The connection stays open. */
export async function readBody(message: IncomingMessage, maxBytes: number): Promise<Buffer> {
  const checkSize = (bytes: number): void => {
    if (bytes <= maxBytes) return;
    throw new SkillgestureError('LIMIT_EXCEEDED', `The body is past the limit of ${formatBytes(maxBytes)}.`);
  };
  const declared = Number(message.headers['content-length'] ?? 0);
  checkSize(declared);
  // Copying a large body as it comes, and not at its end, lets other callers have their turns.
  const whole = declared > 0 ? Buffer.allocUnsafe(declared) : undefined;
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of message.iterator({ destroyOnReturn: false })) {
    if (whole) chunk.copy(whole, size);
    else chunks.push(chunk);
    size += chunk.length;
    checkSize(size);
  }
  return whole?.subarray(0, size) ?? Buffer.concat(chunks, size);
}
