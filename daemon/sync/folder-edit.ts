import fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import { SCRATCH_PREFIX } from '../folders/exclusions.ts';
import { checkSkillFiles, hashBytes, isEntryPath } from '../folders/files.ts';
import { childPath, isInside } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import { statIfThere } from '../folders/stats.ts';
import type { LoadedFile, SkillFile } from '../folders/types.ts';
import { changedMeanwhile, type DiskSkill, exists } from './disk.ts';
import { withFolders } from './flush.ts';

/** One file's change. `from` and `to` are versions of it, and undefined where there is no file. */
interface FileEdit {
  path: string;
  target: string;
  from?: string;
  to?: string;
}

/**
 * A change to one skill's folder. New content is staged first, so that committing is nothing but renames, and a
 * commit can be run again after a crash. Files that the scan did not list are never touched.
 */
export interface FolderEdit {
  dir: string;
  staging: string;
  /** The folder does not exist, and appears whole by one rename. */
  create: boolean;
  files: FileEdit[];
}

function versionOf(file: Pick<SkillFile, 'hash' | 'executable'> | undefined): string | undefined {
  return file && `${file.hash}${file.executable ? 'x' : ''}`;
}

function versionOnDisk(path: string): string | undefined {
  const stats = statIfThere(path);
  if (!stats?.isFile()) return undefined;
  return versionOf({ hash: hashBytes(fs.readFileSync(path)), executable: (stats.mode & 0o100) !== 0 });
}

function inTheWay(file: string): SkillgestureError {
  const message = 'This is in the way of a file of the skill, so the skill was not written. Move it aside.';
  return new SkillgestureError('INVALID_INPUT', message, { file });
}

/** Refuses a write through a linked folder, or over anything that is neither the skill's nor about to be removed. */
function checkWayIsFree(dir: string, edit: FileEdit, removed: Set<number>): void {
  const isRemoved = (path: string): boolean => {
    const stats = fs.lstatSync(path);
    if (!stats.isDirectory()) return removed.has(stats.ino);
    return fs.readdirSync(path).every((name) => isRemoved(childPath(path, name)));
  };
  let path = dir;
  for (const segment of edit.path.split('/')) {
    path = childPath(path, segment);
    const stats = fs.lstatSync(path, { throwIfNoEntry: false });
    const last = path === childPath(dir, edit.path);
    if (!stats || (last && edit.from !== undefined)) return;
    if (stats.isDirectory() && !last) continue;
    if (isRemoved(path)) return;
    throw inTheWay(path);
  }
}

/** The edit that turns the folder into `wanted`. `dir` is a real path. */
export async function planEdit(dir: string, disk: DiskSkill | undefined, wanted: LoadedFile[]): Promise<FolderEdit> {
  checkSkillFiles(wanted);
  const create = !exists(dir);
  const staging = join(create ? dirname(dir) : dir, SCRATCH_PREFIX + hashBytes(dir).slice(0, 12));
  const before = new Map((await disk?.files())?.map((file) => [file.path, versionOf(file)]));
  const after = new Map(wanted.map((file) => [file.path, versionOf(file)]));
  const realPaths = new Map(disk?.listing.files.map((file) => [file.path, file.realPath]));
  const files: FileEdit[] = [];
  for (const path of new Set([...before.keys(), ...after.keys()])) {
    const edit = { path, target: childPath(dir, path), from: before.get(path), to: after.get(path) };
    const realPath = realPaths.get(path) ?? edit.target;
    if (realPath !== edit.target && isInside(dir, realPath)) {
      // A link inside the skill stays one for as long as it and its target are to be the same.
      const follows = edit.to === after.get(relative(dir, realPath));
      if (!follows || (edit.to === undefined && fs.lstatSync(edit.target).isSymbolicLink())) files.push(edit);
    } else if (edit.from !== edit.to) {
      if (edit.to !== undefined) edit.target = realPath;
      files.push(edit);
    }
  }
  if (create) return { dir, staging, create, files };
  const removed = new Set(files.filter(({ to }) => to === undefined).map(({ target }) => fs.lstatSync(target).ino));
  const needed = files.filter((edit) => {
    // A file that the reader leaves out may be there already, from an earlier pull.
    return edit.from !== undefined || removed.has(inodeOf(edit.target)) || versionOnDisk(edit.target) !== edit.to;
  });
  for (const edit of needed) checkWayIsFree(dir, edit, removed);
  // SKILL.md goes last, so that whoever is prompted by it finds the other files in place.
  needed.sort((a, b) => Number(isEntryPath(a.path)) - Number(isEntryPath(b.path)));
  return { dir, staging, create, files: needed };
}

function inodeOf(path: string): number {
  return fs.existsSync(path) ? fs.lstatSync(path).ino : -1;
}

/** A replaced file keeps its permissions, apart from the executable bits. */
function modeFor(file: LoadedFile, replaced: string | undefined): number {
  const mode = replaced === undefined ? 0o644 : fs.statSync(replaced).mode & 0o666;
  return file.executable ? mode | ((mode & 0o444) >> 2) : mode;
}

export function writeFileInto(dir: string, file: LoadedFile, mode = modeFor(file, undefined)): void {
  const path = childPath(dir, file.path);
  if (file.path.includes('/')) fs.mkdirSync(dirname(path), { recursive: true });
  // `wx` also catches two paths that differ only in case, where the file system takes them for one.
  fs.writeFileSync(path, file.bytes, { mode, flag: 'wx' });
}

export async function stageEdit(edit: FolderEdit, wanted: LoadedFile[]): Promise<void> {
  if (fs.mkdirSync(edit.staging, { recursive: true }) === undefined) {
    discardEdit(edit);
    fs.mkdirSync(edit.staging);
  }
  const edits = new Map(edit.files.map((file) => [file.path, file]));
  for (const file of wanted) {
    const change = edits.get(file.path);
    if (!change) continue;
    const replaced = change.from === undefined ? undefined : change.target;
    writeFileInto(edit.staging, file, modeFor(file, replaced));
    await pace();
  }
}

/** What to flush, for the staged content to be durable. */
export function stagedPaths({ staging, files }: FolderEdit): Set<string> {
  const staged = files.filter(({ to }) => to !== undefined).map(({ path }) => childPath(staging, path));
  return withFolders(dirname(staging), staged);
}

/** What to flush, for the commit's renames and removals to be durable. */
export function committedPaths({ dir, create, files }: FolderEdit): Set<string> {
  const folders = create ? [] : files.map(({ target }) => dirname(target));
  return new Set([...folders, ...withFolders(dir, folders), dirname(dir)]);
}

export function discardEdit(edit: FolderEdit): void {
  fs.rmSync(edit.staging, { recursive: true, force: true });
}

function removeEmptyFolders(from: string, top: string): void {
  for (let dir = from; isInside(top, dir) && fs.existsSync(dir); dir = dirname(dir)) {
    if (fs.lstatSync(dir).isSymbolicLink() || fs.readdirSync(dir).length > 0) return;
    fs.rmdirSync(dir);
  }
}

/** Synchronous from the check to the last rename, to leave other writers as little room as can be. */
export function commitEdit(edit: FolderEdit): void {
  if (edit.create && exists(edit.staging)) {
    if (exists(edit.dir)) throw changedMeanwhile();
    fs.renameSync(edit.staging, edit.dir);
    return;
  }
  const pending = edit.files.filter(({ path, target, from, to }) => {
    const now = versionOnDisk(target);
    const staged = to === undefined ? now !== undefined : exists(childPath(edit.staging, path));
    if (now !== (staged ? from : to) && !(staged && from === undefined && isReplacedName(edit, target))) {
      throw changedMeanwhile();
    }
    return staged;
  });
  for (const { target } of pending.filter(({ to }) => to === undefined)) {
    fs.unlinkSync(target);
    removeEmptyFolders(dirname(target), edit.dir);
  }
  for (const { path, target } of pending.filter(({ to }) => to !== undefined)) {
    fs.mkdirSync(dirname(target), { recursive: true });
    if (fs.lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) fs.rmdirSync(target);
    fs.renameSync(childPath(edit.staging, path), target);
  }
  discardEdit(edit);
  removeEmptyFolders(edit.dir, edit.dir);
}

/** Where case is ignored, `SKILL.md` finds the `skill.md` that this edit removes. */
function isReplacedName(edit: FolderEdit, target: string): boolean {
  return edit.files.some(
    (file) => file.to === undefined && inodeOf(file.target) === inodeOf(target) && inodeOf(target) >= 0,
  );
}
