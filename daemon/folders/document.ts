import { SkillgestureError } from '../../protocol/errors.ts';
import { formatBytes } from '../../protocol/limits.ts';
import { locateFrontmatter, splitLines } from './frontmatter.ts';
import { readSimpleHeader } from './simple-header.ts';
import type { Note } from './yaml-header.ts';

/** Parsing is synchronous, so the size of a header bounds how long one file can hold up the daemon. */
const MAX_HEADER_CHARS = 64 * 1024;

export interface SkillDocument {
  name?: string;
  /** The frontmatter's own; nothing is taken from the body. */
  description?: string;
  manualOnly: boolean;
  frontmatter: Record<string, unknown>;
  body: string;
  /** What had to be mended or overlooked to read the header. */
  warnings: Note[];
}

function textOf(value: unknown): string | undefined {
  return (typeof value !== 'object' && value !== undefined && String(value).trim()) || undefined;
}

export async function parseSkillDocument(text: string): Promise<SkillDocument> {
  const found = locateFrontmatter(text);
  const bare = { manualOnly: false, frontmatter: {}, body: text, warnings: [] };
  if (!found) return bare;
  const line = splitLines(found.preamble).length;
  if (found.header === undefined) {
    // Without a key after it, the fence is a Markdown rule.
    if (!/^\s*[\w-]+:/.test(found.body)) return bare;
    throw new SkillgestureError('INVALID_INPUT', 'The frontmatter has no closing --- line. Add one.', { line });
  }
  if (found.header.length > MAX_HEADER_CHARS) {
    const message = `The frontmatter is past the limit of ${formatBytes(MAX_HEADER_CHARS)}. Move text into the body.`;
    throw new SkillgestureError('LIMIT_EXCEEDED', message, { line });
  }
  const warnings: Note[] = [];
  if (found.preamble.replace('\uFEFF', '') !== '') {
    warnings.push({ line, message: 'Other clients see frontmatter only on the first line. Remove what is before it.' });
  }
  const frontmatter =
    readSimpleHeader(found.header) ??
    (await import('./yaml-header.ts')).readYamlHeader(found.header, line + 1, warnings);
  const [name, description] = [textOf(frontmatter.name), textOf(frontmatter.description)];
  const manualOnly = /^(?:true|yes|on|1)$/i.test(textOf(frontmatter['disable-model-invocation']) ?? '');
  return { name, description, manualOnly, frontmatter, body: found.body, warnings };
}
