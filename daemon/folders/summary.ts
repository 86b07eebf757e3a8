import { basename, dirname } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { type Problem, SkillgestureError } from '../../protocol/errors.ts';
import { toId } from '../../protocol/ids.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { parseSkillDocument } from './document.ts';
import { isEntryPath } from './files.ts';
import { childPath } from './find.ts';
import { splitLines } from './frontmatter.ts';
import { blame, toProblem, warning } from './problems.ts';
import { lineOfKey, SPEC_LENGTHS, specBreaches } from './spec.ts';
import type { LoadedFile, NodeSummary, SkillSummary } from './types.ts';

type EntryFile = Pick<LoadedFile, 'path' | 'bytes'>;

/** The first paragraph of prose, else the first heading. */
function describeFromBody(body: string): string {
  const lines = splitLines(body.slice(0, 8192).replace(/<!--[\s\S]*?-->/g, '')).map((line) => line.trim());
  const isProse = (line: string): boolean => !/^(?:#+\s|[-=*_\s]*$|```)/.test(line);
  const start = lines.findIndex(isProse);
  if (start < 0) return lines.find((line) => /^#+\s/.test(line))?.replace(/^#+\s+/, '') ?? '';
  const end = lines.findIndex((line, index) => index > start && !isProse(line));
  return [...lines.slice(start, end < 0 ? undefined : end).join(' ')].slice(0, SPEC_LENGTHS.description).join('');
}

function invalid(message: string, line?: number): SkillgestureError {
  return new SkillgestureError('INVALID_INPUT', message, { line });
}

async function describeNode(
  dir: string,
  { path, bytes }: EntryFile,
  warnings: Problem[],
): Promise<NodeSummary & { manualOnly: boolean }> {
  const file = childPath(dir, path);
  const folderName = basename(dirname(file)).normalize('NFC');
  const text = legacyHookDecode(bytes);
  if (!/\S/.test(text)) throw invalid('The file is empty. Add a name, a description and instructions.');
  if (text.includes('\0')) throw invalid('It is binary, or UTF-16 with no byte order mark. Save it as UTF-8.');
  const document = await parseSkillDocument(text);
  const title = document.name ?? folderName;
  const id = toId(title);
  if (!/[\p{L}\p{N}]/u.test(id)) {
    throw invalid(`The name "${title}" has no letter or digit to make an id from.`, lineOfKey(text, 'name'));
  }
  if (Buffer.byteLength(id) > LIMITS.idBytes) {
    const message = `The name is past the limit of ${LIMITS.idBytes} bytes for an id. Shorten it.`;
    throw new SkillgestureError('LIMIT_EXCEEDED', message, { line: lineOfKey(text, 'name') });
  }
  const description = document.description ?? describeFromBody(document.body);
  if (description === '') throw invalid('There is no description, and no body to take one from. Add either.');
  const notes = [...document.warnings, ...specBreaches(text, document, folderName)];
  if (text.includes('\uFFFD') && !bytes.includes('\uFFFD')) {
    notes.push({ message: 'It is not valid UTF-8, so some characters cannot be read. Save it as UTF-8.' });
  }
  warnings.push(...notes.map((note): Problem => ({ severity: 'warning', file, ...note })));
  return { id, title, description, entry: path, manualOnly: document.manualOnly };
}

/** What the files of a skill, sorted by path, say of it. `dir` supplies the default name and is never read. */
export async function summariseSkill(dir: string, files: EntryFile[], warnings: Problem[]): Promise<SkillSummary> {
  const entries = files.filter((file) => isEntryPath(file.path));
  const main = entries.find((file) => !file.path.includes('/'));
  if (!main) throw new SkillgestureError('INVALID_FOLDER', 'It has no SKILL.md.', { file: dir });
  const skill = await describeNode(dir, main, warnings).catch((error: unknown) => {
    throw blame(error, childPath(dir, main.path));
  });
  const subskills: NodeSummary[] = [];
  for (const entry of entries.filter((file) => file.path.startsWith('subskills/'))) {
    const file = childPath(dir, entry.path);
    try {
      const { manualOnly: _, ...subskill } = await describeNode(dir, entry, warnings);
      const first = subskills.find(({ id }) => id === subskill.id);
      if (first) warnings.push(warning(file, `The id ${first.id} is taken by ${first.entry}; this is a plain file.`));
      else subskills.push(subskill);
    } catch (error) {
      const problem = toProblem(error, file);
      warnings.push({ ...problem, severity: 'warning', message: `${problem.message} It is kept as a plain file.` });
    }
  }
  return { ...skill, subskills };
}
