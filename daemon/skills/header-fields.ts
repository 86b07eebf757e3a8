import { locateFrontmatter, splitFrontmatter } from '../folders/frontmatter.ts';

/** A top-level entry of a header, with the lines that continue it. */
function entryPattern(key: string): RegExp {
  return new RegExp(String.raw`^${key}[ \t]*:.*(?:(?:\r?\n)+(?:[ \t]|- ).*)*(?:\r?\n|$)`, 'm');
}

/** The entry as it is typed. Comparing two tells whether a field was touched, without parsing either. */
export function headerEntry(markdown: string, key: string): string | undefined {
  return entryPattern(key)
    .exec(splitFrontmatter(markdown).header ?? '')?.[0]
    .replace(/\s+/g, ' ');
}

export function hasHeader(markdown: string): boolean {
  return locateFrontmatter(markdown)?.header !== undefined;
}

/** Sets fields of the frontmatter, making one if there is none. Its other lines and the body stay as they are. */
export function setHeaderFields(markdown: string, fields: Record<string, unknown>): string {
  const found = locateFrontmatter(markdown);
  let header = found?.header ?? '';
  for (const [key, value] of Object.entries(fields)) {
    if (value === undefined) continue;
    // JSON is valid YAML, and cannot be taken for anything but a value.
    const line = `${key}: ${JSON.stringify(value)}\n`;
    header = entryPattern(key).test(header) ? header.replace(entryPattern(key), () => line) : header + line;
  }
  if (found?.header === undefined) return `---\n${header}---\n${markdown}`;
  return `${found.preamble}---\n${header}---\n${found.body}`;
}

/** Replaces what follows the frontmatter. A `body` that brings its own frontmatter replaces the whole. */
export function replaceBody(markdown: string, body: string): string {
  if (hasHeader(body)) return body;
  return markdown.slice(0, markdown.length - splitFrontmatter(markdown).body.length).replace(/[^\n]$/, '$&\n') + body;
}
