import { readFileSync } from 'node:fs';
import { errnoOf, messageOf, SkillgestureError } from '../../protocol/errors.ts';
import { decodeText } from '../folders/frontmatter.ts';

export function readPem(path: string, kind: 'CERTIFICATE' | 'PRIVATE KEY'): string {
  let text: string;
  try {
    text = decodeText(readFileSync(path));
  } catch (error) {
    throw new SkillgestureError('INVALID_INPUT', `${path} cannot be read: ${errnoOf(error) ?? messageOf(error)}.`);
  }
  if (text.includes(`${kind}-----`)) return text;
  throw new SkillgestureError('INVALID_INPUT', `${path} holds no ${kind.toLowerCase()} in PEM form.`);
}
