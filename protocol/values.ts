import * as z from 'zod';
import { SKILL_SCOPES } from './hello.ts';
import { LIMITS } from './limits.ts';

const ID_SHAPE = /^[\p{L}\p{M}\p{N}][\p{L}\p{M}\p{N}-]*$/u;

export function isId(text: string): boolean {
  return ID_SHAPE.test(text) && text === text.toLowerCase() && Buffer.byteLength(text) <= LIMITS.idBytes;
}

export const id = z
  .string()
  .normalize('NFKC')
  .refine(
    isId,
    `must be lower-case letters, digits and hyphens, not start with a hyphen, and fit ${LIMITS.idBytes} bytes`,
  );

/** A skill's bare name, `group/name`, or `group/name/subskill`. */
export const skillName = z.string().trim().min(1).max(700);

/** Names that begin with an underscore are the store's own. */
export const workspaceName = z
  .string()
  .trim()
  .normalize('NFC')
  .max(200)
  .regex(/^[^_\p{C}][^\p{C}]*$/u, 'must not be empty, start with "_" or hold control characters');

export const folder = z
  .string()
  .min(1)
  .max(4096)
  .refine((path) => !path.includes('\0'), 'must not hold NUL');

export const sessionId = z
  .string()
  .regex(/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i, 'must be a UUID')
  .toLowerCase();
export const count = z.int().min(0);
export const skillScope = z.enum(SKILL_SCOPES);
export const cursor = z.string().max(4096);
export const nothing = (): z.ZodObject<Record<never, never>> => z.strictObject({});

/** Takes the padded and unpadded forms, and line breaks, as `base64` tools write them. */
export function isBase64(text: string): boolean {
  const compact = text.replace(/\s+/g, '').replace(/={1,2}$/, '');
  return !/[^\w+/-]/.test(compact) && compact.length % 4 !== 1;
}
