import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { messageOf, SkillgestureError } from '../../protocol/errors.ts';
import type { Session } from '../../protocol/methods/sessions.ts';
import { count, id, sessionId } from '../../protocol/values.ts';
import { checkSkillFiles, loadedFile } from '../folders/files.ts';
import { isInside } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import type { LoadedFile } from '../folders/types.ts';
import { parseParams } from '../operations.ts';

const node = { id, name: z.string(), description: z.string().default(''), enabled: z.boolean(), version: count };
const resource = z.object({
  path: z.string(),
  storagePath: z.string(),
  mimeType: z.string(),
  encoding: z.enum(['utf8', 'base64']),
  size: count,
});
const contentNode = z.object({ ...node, markdownPath: z.string(), resources: z.array(resource).default([]) });
const skill = contentNode.extend({ global: z.boolean(), subskills: z.array(contentNode).default([]) });
const header = { schemaVersion: z.literal(1), revision: count };
/** Its skills are checked one by one, as all at once would hold up the daemon. */
const catalogFile = z.object({ ...header, groups: z.array(z.object({ ...node, skills: z.array(z.unknown()) })) });
const associationsFile = z.object({ ...header, folders: z.record(z.string(), z.array(z.string())) });
const sessionFile = z.object({
  schemaVersion: z.literal(1),
  sessionId,
  label: z.string(),
  version: count,
  folders: z.array(z.string()),
  createdAt: z.string(),
  updatedAt: z.string(),
});

export type LegacySkill = z.output<typeof skill>;
export type LegacyGroup = z.output<z.ZodObject<typeof node>> & { skills: LegacySkill[] };

export interface LegacyHome {
  catalog: { revision: number; groups: LegacyGroup[] };
  associations: z.output<typeof associationsFile>;
  sessions: Session[];
  /** The files of a skill and of its subskills, laid out as one folder. */
  filesOf(skill: LegacySkill): LoadedFile[];
  /** The markdown of earlier versions, oldest first. The original kept no other facts about them. */
  earlierMarkdown(skill: LegacySkill): { version: number; file: LoadedFile }[];
}

/** Reads a home of the original Skillgesture. Anything damaged is a STORE_CORRUPT that names the file. */
export async function readLegacyHome(root: string): Promise<LegacyHome> {
  if (!existsSync(join(root, 'catalog.json'))) {
    const message = `${root} holds no catalog.json, so it is not a home of the original Skillgesture. For a folder of skills, use \`skillgesture skills push\`.`;
    throw new SkillgestureError('INVALID_FOLDER', message, { folder: root });
  }
  /** A catalog can take tens of megabytes, so others are let in between the steps. */
  async function readJson<Parsed>(name: string, schema: z.ZodType<Parsed>): Promise<Parsed> {
    const text = reading(join(root, name), (file) => legacyHookDecode(readFileSync(file)));
    await pace();
    const value: unknown = reading(join(root, name), () => JSON.parse(text));
    await pace();
    return reading(join(root, name), () => parseParams(schema, value));
  }

  /** Stored paths are followed as they are: a version number need not name a folder. */
  const readStored = (storedPath: string, path: string, size?: number): LoadedFile =>
    reading(join(root, storedPath), (file) => {
      if (!isInside(join(root, 'skills'), realpathSync.native(file))) throw new Error('it lies outside skills/');
      const bytes = readFileSync(file);
      if (size !== undefined && bytes.length !== size)
        throw new Error(`it has ${bytes.length} bytes, and the catalog says ${size}`);
      // The original kept no modes, so a script is known by its first line.
      return loadedFile(path, bytes, size !== undefined && bytes.toString('latin1', 0, 2) === '#!');
    });

  const nodeFiles = ({ markdownPath, resources }: z.output<typeof contentNode>, folder: string): LoadedFile[] => [
    readStored(markdownPath, `${folder}SKILL.md`),
    ...resources.map(({ path, storagePath, size, mimeType, encoding }) => {
      // There, resources had a folder of their own, and so could bear the names that a skill's folder reserves.
      const reserved = /^(skill\.md$|subskills\/)/i.test(path);
      return {
        ...readStored(storagePath, `${folder}${reserved ? 'resources/' : ''}${path}`, size),
        mimeType,
        encoding,
      };
    }),
  ];

  const catalog = await readJson('catalog.json', catalogFile);
  const groups: LegacyGroup[] = [];
  for (const group of catalog.groups) {
    const skills: LegacySkill[] = [];
    for (const entry of group.skills) {
      await pace();
      const place = `skill ${skills.length + 1} of the group ${group.id}: `;
      skills.push(reading(join(root, 'catalog.json'), () => parseParams(skill, entry), place));
    }
    groups.push({ ...group, skills });
  }

  const sessionNames = existsSync(join(root, 'sessions')) ? readdirSync(join(root, 'sessions')) : [];
  const sessions: Session[] = [];
  for (const name of sessionNames.filter((name) => /^[^.].*\.json$/.test(name))) {
    await pace();
    const named = sessionFile.refine(
      (session) => `${session.sessionId}.json` === name,
      'sessionId is not the name of the file',
    );
    sessions.push(await readJson(join('sessions', name), named));
  }

  return {
    catalog: { revision: catalog.revision, groups },
    associations: existsSync(join(root, 'associations.json'))
      ? await readJson('associations.json', associationsFile)
      : { schemaVersion: 1, revision: 0, folders: {} },
    sessions,
    filesOf(skill) {
      const files = [
        ...nodeFiles(skill, ''),
        ...skill.subskills.flatMap((subskill) => nodeFiles(subskill, `subskills/${subskill.id}/`)),
      ];
      reading(join(root, 'catalog.json'), () => checkSkillFiles(files));
      return files;
    },
    earlierMarkdown({ markdownPath }) {
      const [, folder, current] = /^(.*\/versions)\/(\d+)\/SKILL\.md$/.exec(markdownPath) ?? [];
      const versions = folder ? readdirSync(join(root, folder)).map(Number) : [];
      return versions
        .filter((version) => version < Number(current) && existsSync(join(root, `${folder}/${version}/SKILL.md`)))
        .sort((a, b) => a - b)
        .map((version) => ({ version, file: readStored(`${folder}/${version}/SKILL.md`, 'SKILL.md') }));
    },
  };
}

function reading<Value>(file: string, read: (file: string) => Value, place = ''): Value {
  try {
    return read(file);
  } catch (error) {
    throw new SkillgestureError(
      'STORE_CORRUPT',
      `${file} cannot be imported: ${place}${messageOf(error)}. Nothing was imported.`,
      { file },
    );
  }
}
