import { SkillgestureError } from '../../protocol/errors.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { pace } from '../folders/pace.ts';
import type { SkillFile } from '../folders/types.ts';
import { pastState } from '../registry/history.ts';
import type { Soon } from '../soon.ts';
import { recordWithHistory, skillDifferences, versionOfNode } from './history.ts';
import { addressOf, nodeRef } from './lookup.ts';
import type { SkillFields, SkillRecord } from './table.ts';
import type { TextPair } from './text-diff.ts';
import type { SkillView } from './view.ts';

/** Sending a reply holds up every agent for as long as it takes to encode. */
const MAX_DIFF_CHARS = 4_000_000;
const NOTHING: FileSet = { files: [], read: () => Buffer.alloc(0) };

interface FileSet {
  files: SkillFile[];
  read(file: SkillFile): Soon<Buffer>;
}

export async function diffVersions(view: SkillView, args: Args<'node.diff'>): Promise<Result<'node.diff'>> {
  const { library } = view;
  const address = addressOf(view, args.ref);
  const { record } = recordWithHistory(view, address, args.scope);
  const differences = skillDifferences(library, address.subskillId);
  const versionOf = versionOfNode(address.subskillId);
  const stateAt = (version: number | undefined): SkillRecord =>
    pastState(library.skills, record, { version }, differences, address.subskillId ? versionOf : undefined);
  const newer = args.to === undefined ? record : stateAt(args.to);
  if (args.to !== undefined && args.from === undefined) {
    throw new SkillgestureError('INVALID_INPUT', 'from: give the version to compare it with.');
  }
  const older = stateAt(args.from);
  const [from, to] = [versionOf(older) ?? 0, versionOf(newer) ?? 0];
  const labels: [string, string] = [`version ${from}`, newer.deleted ? 'deleted' : `version ${to}`];
  const [before, after] = [describe(older.fields), describe(newer.fields)];
  const fields =
    newer.deleted || before.equals(after)
      ? ''
      : ((await diffText({ path: '(fields)', before, after, labels, maxChars: MAX_DIFF_CHARS })) ??
        '(fields) differ (too much to show)\n');
  const filesOf = (state: SkillRecord): FileSet => ({
    files: library.skills.filesOf(state.fields),
    read: (file) => library.blobs.getInTurns(file.hash),
  });
  const files = await diffFiles(filesOf(older), newer.deleted ? NOTHING : filesOf(newer), labels);
  return { ref: nodeRef(record, address.subskillId), from, to, diff: fields + files };
}

/** A unified diff of two sets of files. `labels` name the two sides. */
export async function diffFiles(before: FileSet, after: FileSet, labels: [string, string]): Promise<string> {
  const byPath = ({ files }: FileSet): Map<string, SkillFile> => new Map(files.map((file) => [file.path, file]));
  const [oldFiles, newFiles] = [byPath(before), byPath(after)];
  let diff = '';
  for (const path of [...new Set([...oldFiles.keys(), ...newFiles.keys()])].sort()) {
    const [oldFile, newFile] = [oldFiles.get(path), newFiles.get(path)];
    if (oldFile && newFile && oldFile.executable !== newFile.executable) {
      diff += `${path} is ${newFile.executable ? '' : 'not '}executable in ${labels[1]}\n`;
    }
    if (oldFile?.hash === newFile?.hash) continue;
    const isBinary = oldFile?.encoding === 'base64' || newFile?.encoding === 'base64';
    const hasNoLines = isBinary || (oldFile?.size ?? 0) + (newFile?.size ?? 0) === 0;
    const maxChars = MAX_DIFF_CHARS - diff.length;
    const patch =
      !hasNoLines &&
      maxChars > 0 &&
      (await diffText({
        path,
        before: await read(before, oldFile),
        after: await read(after, newFile),
        labels,
        maxChars,
      }));
    const fact = oldFile && newFile ? 'differs' : `is only in ${labels[oldFile ? 0 : 1]}`;
    diff += patch || `${path} ${fact}${hasNoLines ? '' : ' (too much to show)'}\n`;
  }
  return diff;
}

async function read(content: FileSet, file: SkillFile | undefined): Promise<Buffer> {
  const bytes = file ? await content.read(file) : Buffer.alloc(0);
  await pace();
  return bytes;
}

async function diffText(pair: TextPair): Promise<string | undefined> {
  return (await import('./diff-thread.ts')).diffAside(pair);
}

function describe({ title, description, global, subskills }: SkillFields): Buffer {
  const lines = subskills.map((subskill) => `subskill ${subskill.id}: ${subskill.title}: ${subskill.description}\n`);
  return Buffer.from(`title: ${title}\ndescription: ${description}\nglobal: ${global}\n${lines.join('')}`);
}
