import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { isObject } from '../../protocol/objects.ts';
import { parseSkillDocument, type SkillDocument } from './document.ts';
import { hashBytes } from './files.ts';
import { locateFrontmatter } from './frontmatter.ts';
import { readSimpleHeader } from './simple-header.ts';
import { isLongerThan, SPEC_LENGTHS, SPEC_NAME, specBreaches } from './spec.ts';

const HASH_CHARS = 8;
const STRICT_FENCES = /^---\r?\n(?:[^\r\n]*\r?\n)*?---(?:\r?\n|$)/;

/** A valid Agent Skills name. An id that is not one already gets a hash, so that two ids never share a name. */
export function toSpecName(id: string): string {
  if (id.length <= SPEC_LENGTHS.name && SPEC_NAME.test(id)) return id;
  const stem = id
    .normalize('NFKD')
    .toLowerCase()
    .replace(/\p{M}/gu, '')
    .replace(/[^a-z\d]+/g, '-')
    .slice(0, SPEC_LENGTHS.name - HASH_CHARS - 1)
    .replace(/^-|-$/g, '');
  return `${stem || 'skill'}-${hashBytes(id).slice(0, HASH_CHARS)}`;
}

function cutTo(text: string, limit: number): string {
  return isLongerThan(text, limit) ? `${[...text].slice(0, limit - 1).join('')}…` : text;
}

function asString(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}

/** The Skills extension's own parser has the last word on any header that is not of the simplest form. */
async function passesStrictParser(bytes: Buffer, header: string, name: string): Promise<boolean> {
  if (readSimpleHeader(header)) return true;
  const { skillEntry } = await import('@modelcontextprotocol/server/ext/skills');
  return skillEntry(name, { 'SKILL.md': bytes }).then(
    () => true,
    () => false,
  );
}

/** A JSON string is a YAML string on one line, once the characters that YAML reserves are escaped too. */
function scalar(value: unknown): string {
  const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(value).replace(/[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g, escaped);
}

function word(text: string): string {
  return /^[a-z][\w-]*$/i.test(text) && !/^(?:true|false|null|yes|no|on|off|y|n)$/i.test(text) ? text : scalar(text);
}

/** What follows a key's colon or an item's dash, in the plainest forms: block collections and one-line scalars. */
function yamlValue(value: unknown, indent: string): string {
  if (typeof value !== 'object' || value === null) return ` ${scalar(value)}`;
  const entries = Object.entries(value).filter(([key]) => key !== '__proto__');
  if (entries.length === 0) return Array.isArray(value) ? ' []' : ' {}';
  const lead = (key: string): string => (Array.isArray(value) ? '-' : `${word(key)}:`);
  return entries.map(([key, item]) => `\n${indent}${lead(key)}${yamlValue(item, `${indent}  `)}`).join('');
}

function writeHeader(name: string, description: string, fields: Record<string, unknown>): string {
  const { name: _name, description: _description, compatibility, metadata, ...others } = fields;
  if (compatibility) others.compatibility = cutTo(asString(compatibility), SPEC_LENGTHS.compatibility);
  if (isObject(metadata)) {
    others.metadata = Object.fromEntries(Object.entries(metadata).map(([key, value]) => [key, asString(value)]));
  } else if (metadata) others.metadata = { value: asString(metadata) };
  return `---\nname: ${word(name)}${yamlValue({ description, ...others }, '')}\n---\n`;
}

/** A SKILL.md that every client accepts, with this name and description. One that already fits comes back as it is. */
export async function normaliseSkillMarkdown(
  bytes: Buffer,
  node: { name: string; description: string },
): Promise<Buffer> {
  const text = legacyHookDecode(bytes);
  const description = cutTo(node.description.trim() || node.name, SPEC_LENGTHS.description);
  // A header that cannot be read stays in the body, where nothing of it is lost.
  const document: SkillDocument | undefined = await parseSkillDocument(text).catch(() => undefined);
  const found = document && document.body !== text ? locateFrontmatter(text) : undefined;
  const fits =
    document?.frontmatter.name === node.name &&
    document.description === description &&
    document.warnings.length === 0 &&
    bytes[0] === text.charCodeAt(0) &&
    isUtf8(bytes) &&
    STRICT_FENCES.test(text.slice(0, text.length - document.body.length)) &&
    specBreaches(text, document, node.name).length === 0 &&
    (await passesStrictParser(bytes, found?.header ?? '', node.name));
  if (fits) return bytes;
  const preamble = found?.preamble.trim() ? found.preamble : '';
  const header = writeHeader(node.name, description, document?.frontmatter ?? {});
  return Buffer.from(header + preamble + (found ? found.body : `\n${text}`));
}
