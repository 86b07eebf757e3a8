import type { Database } from 'lmdb';
import { LRUCache } from 'lru-cache';
import { LIMITS } from '../../protocol/limits.ts';
import { byPath, hashFiles, isEntryPath } from '../folders/files.ts';
import type { LoadedFile, NodeSummary, SkillFile } from '../folders/types.ts';
import type { Blobs } from '../store/blobs.ts';
import { RecordTable, type Revision, type Shelf } from '../store/records.ts';
import { KEY_END, type Store } from '../store/store.ts';
import { fitsExtension } from './extension-limits.ts';
import { plainTextChecksum } from './plain-text.ts';

/** The first revision of a record that was made by editing another one. It holds what that other one held. */
export const COPY_ACTION = 'copy';

export interface Subskill extends NodeSummary {
  /** A subskill counts its own changes, and they leave its parent's version as it is. */
  version: number;
}

export interface SkillFields {
  title: string;
  description: string;
  /** Its SKILL.md, as spelt in `files`. */
  entry: string;
  /** In `_global`: whether it applies everywhere, or only in the folders associated with it. */
  global: boolean;
  manualOnly: boolean;
  subskills: Subskill[];
  /** The last version of each subskill that it no longer has. */
  formerSubskills?: [id: string, version: number][];
  /** Names the list of files, and so changes whenever a file does. For a stored skill, that list's blob. */
  manifest: string;
  /** Most skills are one SKILL.md. Its entry is kept here, which spares reads and writes the list's blob. */
  onlyFile?: SkillFile;
  /** `hashFiles` of the files. An ambient skill's files are not hashed until they are read. */
  contentHash?: string;
  pastExtensionLimits?: true;
  /** The folder of an ambient skill. */
  dir?: string;
}

export type FileFields = Pick<SkillFields, 'manifest' | 'onlyFile' | 'contentHash' | 'pastExtensionLimits'>;

export type SkillRecord = Revision<SkillFields>;

/** Where a title sorts, whatever its case and accents. The name breaks ties. It is short enough for a key. */
export function treeKey({ name, fields }: { name: string; fields: { title: string } }): string {
  const folded = fields.title
    .normalize('NFKD')
    .toLowerCase()
    .replace(/[\p{M}\p{C}/]/gu, '');
  return `${folded.length <= 40 ? folded : [...folded].slice(0, 40).join('')} /${name}`;
}

export function nameInTreeKey(key: string): string {
  return key.slice(key.indexOf('/') + 1);
}

/** Stored skills, their files, and an index of the live ones in the order of the tree. */
export class SkillTable extends RecordTable<SkillFields> {
  private readonly tree: Database<0, [workspace: string, user: string, group: string, treeKey: string, source: string]>;
  /** The ids of the live records that are past the Skills extension's limits. */
  private readonly large: Database<0, string>;
  /** Reading a large skill file by file would otherwise parse its whole list for each. */
  private readonly recentLists = new LRUCache<string, SkillFile[]>({
    maxSize: 2 * LIMITS.skillFiles,
    sizeCalculation: (files) => files.length + 1,
    memoMethod: (manifest) => JSON.parse(this.blobs.get(manifest).toString()),
  });

  constructor(
    store: Store,
    private readonly blobs: Blobs,
  ) {
    super(store, 'skill');
    this.tree = store.table('skill.tree');
    this.large = store.table('skill.large');
  }

  treeKeys({ workspace, user }: Shelf, group: string, from = ''): Iterable<string> {
    const range = { start: [workspace, user, group, from], end: [workspace, user, group, KEY_END] };
    return this.tree.getKeys(range).map((key) => key[3]);
  }

  /** The groups that hold a live record on the shelf. */
  *groupsOn({ workspace, user }: Shelf): Generator<string> {
    const end = [workspace, user, KEY_END];
    for (let [key] = this.tree.getKeys({ start: [workspace, user], end, limit: 1 }); key; ) {
      yield key[2];
      [key] = this.tree.getKeys({ start: [workspace, user, key[2], KEY_END], end, limit: 1 });
    }
  }

  /** Whether the group holds a live record on any shelf. */
  hasAnyIn(group: string): boolean {
    for (const shelf of this.shelves()) for (const _ of this.treeKeys(shelf, group)) return true;
    return false;
  }

  /** For an edited copy of a pushed skill, the versions that were pushed before the one it was copied from. */
  *inherited(record: SkillRecord): Generator<SkillRecord> {
    const [first] = this.history(record.id, 1);
    const pushed = record.source === 'server' && this.at({ ...record, source: 'mirrored' });
    if (!pushed || first?.action !== COPY_ACTION) return;
    for (const state of this.history(pushed.id))
      if (state.version < first.version && state.updatedAt <= first.updatedAt) yield state;
  }

  /** Live records, on one shelf or on all. */
  count(shelf?: Shelf): number {
    const prefix = shelf && [shelf.workspace, shelf.user];
    return this.tree.getKeysCount(prefix && { start: prefix, end: [...prefix, KEY_END] });
  }

  pastExtensionLimits(): SkillRecord[] {
    return [...this.large.getKeys()].flatMap((id) => this.byId(id) ?? []);
  }

  filesOf({ manifest, onlyFile }: SkillFields): SkillFile[] {
    if (onlyFile) return [onlyFile];
    return [...this.recentLists.memo(manifest)];
  }

  /** Inside `Store.write`: stores the files that come with their bytes, and the list of them all. */
  putFiles(files: (SkillFile | LoadedFile)[]): FileFields {
    const listed = files.map((file): SkillFile => {
      if ('bytes' in file) this.blobs.put(file.bytes, file.hash);
      const { path, hash, size, executable, encoding, mimeType } = file;
      const plainCrc =
        file.plainCrc ?? ('bytes' in file && isEntryPath(path) ? plainTextChecksum(file.bytes) : undefined);
      return { path, hash, size, executable, encoding, mimeType, plainCrc };
    });
    listed.sort(byPath);
    const contentHash = hashFiles(listed);
    const onlyFile = listed.length === 1 ? listed[0] : undefined;
    return {
      manifest: onlyFile ? contentHash : this.blobs.put(Buffer.from(JSON.stringify(listed))),
      onlyFile,
      contentHash,
      pastExtensionLimits: fitsExtension(listed) ? undefined : true,
    };
  }

  protected override reindex(previous: SkillRecord | undefined, record: SkillRecord): void {
    if (record.fields.pastExtensionLimits && !record.deleted) this.large.putSync(record.id, 0);
    else if (previous?.fields.pastExtensionLimits) this.large.removeSync(record.id);
    if (previous?.fields.title === record.fields.title && previous.deleted === record.deleted) return;
    const [before, after] = [previous, record].map((state) => (state && !state.deleted ? treeKey(state) : undefined));
    if (before === after) return;
    const { workspace, user, group, source } = record;
    if (before) this.tree.removeSync([workspace, user, group, before, source]);
    if (after) this.tree.putSync([workspace, user, group, after, source], 0);
  }
}
