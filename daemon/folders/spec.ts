import { isObject } from '../../protocol/objects.ts';
import type { SkillDocument } from './document.ts';
import { splitLines } from './frontmatter.ts';
import type { Note } from './yaml-header.ts';

/** The lengths that the Agent Skills specification allows, in characters. */
export const SPEC_LENGTHS = { name: 64, description: 1024, compatibility: 500 } as const;
export const SPEC_NAME = /^[a-z\d]+(?:-[a-z\d]+)*$/;

export function isLongerThan(text: string, characters: number): boolean {
  return text.length > characters && [...text].length > characters;
}

export function lineOfKey(text: string, key: string): number {
  return Math.max(1, splitLines(text).findIndex((line) => line.startsWith(`${key}:`)) + 1);
}

/** Where a SKILL.md breaks the Agent Skills specification. */
export function specBreaches(text: string, document: SkillDocument, folderName: string): Note[] {
  const { name, description, frontmatter } = document;
  if (document.body === text) {
    return [{ line: 1, message: 'There is no frontmatter. Add a name and a description between two --- lines.' }];
  }
  const notes: Note[] = [];
  const breach = (key: string, message: string): void => {
    notes.push({ line: lineOfKey(text, key), message });
  };
  if (name === undefined) breach('name', 'The frontmatter has no name. Add one that matches the folder.');
  else if (!SPEC_NAME.test(name)) breach('name', `The name "${name}" should be a-z, 0-9 and single hyphens only.`);
  else if (name !== folderName) breach('name', `The name "${name}" differs from its folder, "${folderName}".`);
  if (description === undefined) breach('description', 'There is no description. Say when to use the skill.');
  for (const [key, limit] of Object.entries(SPEC_LENGTHS)) {
    const value = frontmatter[key];
    if (typeof value === 'string' && isLongerThan(value, limit)) {
      breach(key, `The ${key} is longer than the ${limit} characters that other clients accept.`);
    }
  }
  const { compatibility, metadata } = frontmatter;
  if (compatibility !== undefined && (typeof compatibility !== 'string' || compatibility === '')) {
    breach('compatibility', '"compatibility" should be a line of text.');
  }
  if (metadata !== undefined && !(isObject(metadata) && Object.values(metadata).every((v) => typeof v === 'string'))) {
    breach('metadata', '"metadata" should map keys to strings, with no lists or nested maps.');
  }
  return notes;
}
