import { SkillgestureError } from '../../protocol/errors.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { pace } from '../folders/pace.ts';
import type { SkillFile } from '../folders/types.ts';
import { pastState } from '../registry/history.ts';
import { type SkillContent, storedContent } from './content.ts';
import { recordWithHistory, skillDifferences, versionOfNode } from './history.ts';
import { addressOf, nodeRef } from './lookup.ts';
import type { SkillFields } from './table.ts';
import type { SkillView } from './view.ts';

/** Comparing is quadratic at worst, and holds up every agent while it runs. */
const FILE_DIFF_MS = 250;
const NOTHING: SkillContent = { files: [], read: () => Buffer.alloc(0) };

export async function diffVersions(view: SkillView, args: Args<'node.diff'>): Promise<Result<'node.diff'>> {
  const { library } = view;
  const address = addressOf(view, args.ref);
  const { record } = recordWithHistory(view, address, args.scope);
  const differences = skillDifferences(library, address.subskillId);
  const versionOf = versionOfNode(address.subskillId);
  const newer =
    args.to === undefined ? record : pastState(library.skills, record, { version: args.to }, differences, versionOf);
  if (args.to !== undefined && args.from === undefined) {
    throw new SkillgestureError('INVALID_INPUT', 'from: give the version to compare it with.');
  }
  const older = pastState(library.skills, record, { version: args.from }, differences, versionOf);
  const [from, to] = [versionOf(older) ?? 0, versionOf(newer) ?? 0];
  const labels: [string, string] = [`version ${from}`, newer.deleted ? 'deleted' : `version ${to}`];
  const fields = newer.deleted
    ? ''
    : await diffText('(fields)', describe(older.fields), describe(newer.fields), labels);
  const files = await diffFiles(
    storedContent(library, older),
    newer.deleted ? NOTHING : storedContent(library, newer),
    labels,
  );
  return { ref: nodeRef(record, address.subskillId), from, to, diff: fields + files };
}

/** A unified diff of two sets of files. `labels` name the two sides. */
export async function diffFiles(before: SkillContent, after: SkillContent, labels: [string, string]): Promise<string> {
  const byPath = ({ files }: SkillContent): Map<string, SkillFile> => new Map(files.map((file) => [file.path, file]));
  const [oldFiles, newFiles] = [byPath(before), byPath(after)];
  let diff = '';
  for (const path of [...new Set([...oldFiles.keys(), ...newFiles.keys()])].sort()) {
    const [oldFile, newFile] = [oldFiles.get(path), newFiles.get(path)];
    if (oldFile && newFile && oldFile.executable !== newFile.executable) {
      diff += `${path} is ${newFile.executable ? '' : 'not '}executable in ${labels[1]}\n`;
    }
    if (oldFile?.hash === newFile?.hash) continue;
    await pace();
    const isBinary = oldFile?.encoding === 'base64' || newFile?.encoding === 'base64';
    const text = (content: SkillContent, file?: SkillFile): string => (file ? content.read(file).toString() : '');
    const patch = isBinary ? '' : await diffText(path, text(before, oldFile), text(after, newFile), labels);
    diff += patch || `${path} ${oldFile && newFile ? 'differs' : `is only in ${labels[oldFile ? 0 : 1]}`}\n`;
  }
  return diff;
}

async function diffText(path: string, before: string, after: string, labels: [string, string]): Promise<string> {
  if (before === after) return '';
  const { createTwoFilesPatch } = await import('diff');
  const patch = createTwoFilesPatch(path, path, before, after, ...labels, { context: 3, timeout: FILE_DIFF_MS });
  return patch ? patch.slice(patch.indexOf('--- ')) : '';
}

function describe({ title, description, global, subskills }: SkillFields): string {
  const lines = subskills.map((subskill) => `subskill ${subskill.id}: ${subskill.title}: ${subskill.description}\n`);
  return `title: ${title}\ndescription: ${description}\nglobal: ${global}\n${lines.join('')}`;
}
