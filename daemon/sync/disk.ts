import { lstatSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { errnoOf, SkillgestureError } from '../../protocol/errors.ts';
import { hashBytes, hashFiles } from '../folders/files.ts';
import { entryOf, type OpenFolder, openFolder } from '../folders/find.ts';
import { type Listing, listFolder, listFolderInTurns } from '../folders/list.ts';
import { blame } from '../folders/problems.ts';
import { readListedFiles } from '../folders/read.ts';
import type { LinkPolicy, LoadedFile } from '../folders/types.ts';
import type { Link } from './links.ts';

/** A skill's folder as one scan saw it. Its files are read at most once, and only if their stamp is new. */
export class DiskSkill {
  readonly stamp: string;
  private loaded: LoadedFile[] | undefined;
  private hash: string | undefined;

  constructor(
    readonly folder: OpenFolder,
    readonly listing: Listing,
  ) {
    const stamps = listing.files.map((file) => `${file.stamp}:${file.path}`);
    this.stamp = stamps.length === 1 ? (stamps[0] ?? '') : hashBytes(stamps.join('\0'));
  }

  static async scan(folder: OpenFolder, policy: LinkPolicy): Promise<DiskSkill> {
    return new DiskSkill(folder, await listFolderInTurns(folder, policy));
  }

  async contentHash(link: Link | undefined): Promise<string> {
    this.hash ??= link?.stamp === this.stamp ? link.diskHash : hashFiles(await this.files());
    return this.hash;
  }

  /** Comparable with the record's fingerprint: the base, as long as the folder holds what it held then. */
  async fingerprint(link: Link | undefined): Promise<string> {
    const hash = await this.contentHash(link);
    return hash === link?.diskHash ? link.base : hash;
  }

  async files(): Promise<LoadedFile[]> {
    if (this.loaded) return this.loaded;
    const files = await readListedFiles(this.folder.dir, this.listing);
    if (this.hash !== undefined && this.hash !== hashFiles(files)) throw changedMeanwhile();
    this.loaded = files;
    return files;
  }
}

/** The files that hold nothing, or only zeros, where `whole` has content: as a power cut or a save under way leaves. */
export function emptiedFiles(files: LoadedFile[], whole: LoadedFile[]): LoadedFile[] {
  const filled = new Set(whole.filter((file) => !isBlank(file)).map(({ path }) => path));
  return files.filter((file) => filled.has(file.path) && isBlank(file));
}

export function isBlank({ bytes }: LoadedFile): boolean {
  return bytes.every((byte) => byte === 0);
}

/** Whether the folder is `whole` with files emptied, so that writing over it loses nothing. */
export async function isRemnant(disk: DiskSkill, whole: LoadedFile[]): Promise<boolean> {
  const hashes = new Map(whole.map((file) => [file.path, file.hash]));
  const files = await disk.files();
  const emptied = new Set(emptiedFiles(files, whole));
  return emptied.size > 0 && files.every((file) => emptied.has(file) || hashes.get(file.path) === file.hash);
}

export function changedMeanwhile(): SkillgestureError {
  return new SkillgestureError('VERSION_CONFLICT', 'It changed while this command ran, and was left. Run it again.');
}

/** What cannot be looked at may be there. */
export function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch (error) {
    return errnoOf(error) !== 'ENOTDIR';
  }
}

/** `bare` is a folder with no SKILL.md. Throws if what is there cannot be told. */
export function inspect(dir: string): DiskSkill | 'bare' | 'absent' {
  if (!exists(dir)) return 'absent';
  const folder = openFolder(dir);
  return entryOf(folder) ? new DiskSkill(folder, listFolder(folder, {})) : 'bare';
}

/** The real path, of a folder that need not exist yet. */
export function canonicalPath(path: string): string {
  const absolute = resolve(path);
  try {
    return realpathSync.native(absolute);
  } catch (error) {
    if (errnoOf(error) !== 'ENOENT') {
      throw new SkillgestureError('INVALID_FOLDER', `${absolute}: ${blame(error, absolute).message}`);
    }
    if (exists(absolute))
      throw new SkillgestureError('INVALID_FOLDER', `${absolute} is a link that points at nothing.`);
    return join(canonicalPath(dirname(absolute)), basename(absolute));
  }
}
