import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { errnoOf, SkillgestureError } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import { normaliseSkillMarkdown, toSpecName } from './normalise.ts';
import { blame } from './problems.ts';

const PLACEHOLDER = 'Say what this skill does and when an agent should use it.';

/** Starts a skill that passes validation. It never replaces one. */
export async function createSkillFolder(
  parent: string,
  title: string,
  description = PLACEHOLDER,
): Promise<{ name: string; file: string }> {
  const id = toId(title);
  if (id === '') throw new SkillgestureError('INVALID_INPUT', `"${title}" has no letter or digit to make a name from.`);
  const name = toSpecName(id);
  const file = join(parent, name, 'SKILL.md');
  const body = `# ${title.replace(/\s+/g, ' ')}\n\nWrite the steps that the agent should follow.\n`;
  const bytes = await normaliseSkillMarkdown(Buffer.from(body), { name, description });
  try {
    mkdirSync(join(parent, name), { recursive: true });
    writeFileSync(file, bytes, { flag: 'wx' });
  } catch (error) {
    const cause = errnoOf(error) === 'EEXIST' ? 'It already exists. Choose another name.' : blame(error, file).message;
    throw new SkillgestureError('INVALID_INPUT', `${file} was not written. ${cause}`);
  }
  return { name, file };
}
