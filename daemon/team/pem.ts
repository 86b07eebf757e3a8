import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { errnoOf, messageOf, SkillgestureError } from '../../protocol/errors.ts';

export function readPem(path: string, kind: 'CERTIFICATE' | 'PRIVATE KEY'): string {
  let text: string;
  try {
    text = legacyHookDecode(readFileSync(path));
  } catch (error) {
    throw new SkillgestureError('INVALID_INPUT', `${path} cannot be read: ${errnoOf(error) ?? messageOf(error)}.`);
  }
  if (text.includes(`${kind}-----`)) return text;
  throw new SkillgestureError('INVALID_INPUT', `${path} holds no ${kind.toLowerCase()} in PEM form.`);
}
