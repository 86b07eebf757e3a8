import { type ErrorCode, type Problem, SkillgestureError } from '../../protocol/errors.ts';
import type { Progress } from '../../protocol/method.ts';
import type { SyncChange, SyncReport } from '../../protocol/methods/sync.ts';
import { isLeftOut } from '../folders/exclusions.ts';
import { hashFiles } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import { toProblem, warning } from '../folders/problems.ts';
import type { LoadedFile, SkillFolder } from '../folders/types.ts';
import { refOf } from '../registry/precedence.ts';
import type { SkillContent } from '../skills/content.ts';
import { diffFiles } from '../skills/diff.ts';
import type { DiskSkill } from './disk.ts';
import { planEdit } from './folder-edit.ts';
import { type FolderWrite, type SyncTables, writeFolders } from './journal.ts';
import { type Link, type LinkChange, saveLinks } from './links.ts';
import { OverwrittenCopies } from './overwritten.ts';
import type { RecordChange, SkillRegistry } from './registry.ts';

/** One batch is one transaction, which readers wait for. */
const BATCH = { items: 64, bytes: 4 * 1024 * 1024 };
/** Saving a link, or a folder's journal entry, costs about this much less than storing a skill. */
const LINKS_PER_ITEM = 4;
const MAX_DIFFS = 100;
/** These would fail every other skill too. */
const ENDS_THE_RUN = new Set<ErrorCode>(['REMOTE_UNREACHABLE', 'UNAUTHENTICATED', 'RATE_LIMITED', 'OUTCOME_UNKNOWN']);

export interface SyncEnvironment extends SyncTables {
  registry: SkillRegistry;
  /** The real path of Skillgesture's home. */
  home: string;
  /** What a diff calls the folder's side, if not `disk`. */
  diskLabel?: string;
  /** Once aborted, no further skill is begun. */
  signal: AbortSignal;
  progress(progress: Progress): void;
}

export type NewLink = Omit<Link, 'diskHash' | 'registry'>;

interface Batch {
  records: { change: SyncChange; write: RecordChange; link: LinkChange }[];
  folders: (FolderWrite & { change: SyncChange })[];
  links: LinkChange[];
  bytes: number;
}

function emptyBatch(): Batch {
  return { records: [], folders: [], links: [], bytes: 0 };
}

function asContent(files: LoadedFile[]): SkillContent {
  return { files, read: (file) => (file as LoadedFile).bytes };
}

/** The effects of one command and its report. Writes are gathered into batches; `finish` flushes the last. */
export class SyncRun {
  private readonly report: SyncReport;
  private readonly shelves = new Set<string>();
  private batch = emptyBatch();
  private writing = Promise.resolve();
  private diffs = 0;
  private readonly copies: OverwrittenCopies;

  constructor(
    readonly env: SyncEnvironment,
    path: string,
    readonly dryRun: boolean,
  ) {
    this.report = { path, shelves: [], changes: [], unchanged: 0, problems: [] };
    this.copies = new OverwrittenCopies(env.home);
  }

  problem(...problems: Problem[]): void {
    this.report.problems.push(...problems);
  }

  /** Runs `step` for each item. What one throws is reported against its folder, and does not stop the others. */
  async each<Item extends { dir: string }>(
    label: string,
    items: Item[],
    step: (item: Item) => Promise<void>,
  ): Promise<void> {
    for (const [done, item] of items.entries()) {
      try {
        if (this.env.signal.aborted) {
          throw new SkillgestureError('OUTCOME_UNKNOWN', 'The command was interrupted. Run it again to finish.');
        }
        await step(item);
      } catch (error) {
        if (error instanceof SkillgestureError && ENDS_THE_RUN.has(error.code)) {
          await this.writing;
          throw error;
        }
        this.problem(toProblem(error, item.dir));
      }
      const { records, folders, links, bytes } = this.batch;
      const waiting = records.length + (folders.length + links.length) / LINKS_PER_ITEM;
      if (waiting >= BATCH.items || bytes >= BATCH.bytes) await this.flush();
      if (done % BATCH.items === 0 && done > 0) this.env.progress({ label, done, total: items.length });
      await pace();
    }
  }

  unchanged(shelf: string): void {
    this.shelves.add(shelf);
    this.report.unchanged++;
  }

  /** Reports a change. True if it is to be carried out now. */
  admit(change: SyncChange): boolean {
    if (change.state === 'done' && this.dryRun) change.state = 'planned';
    this.shelves.add(change.shelf);
    this.report.changes.push(change);
    return change.state === 'done';
  }

  async diff(registry: () => Promise<LoadedFile[]>, disk: DiskSkill | undefined): Promise<string | undefined> {
    if (++this.diffs > MAX_DIFFS) return undefined;
    return diffFiles(asContent(await registry()), asContent((await disk?.files()) ?? []), [
      'registry',
      this.env.diskLabel ?? 'disk',
    ]);
  }

  remember(link: LinkChange): void {
    if (!this.dryRun) this.batch.links.push(link);
  }

  writeRecord(change: SyncChange, write: RecordChange, link: LinkChange): void {
    if (!this.admit(change)) return;
    this.batch.records.push({ change, write, link });
    this.count(write.skill);
  }

  /** Makes the folder hold `wanted`, or removes its files if there are none. Unsynced content is kept in the home. */
  async writeFolder(
    change: SyncChange,
    target: { realDir: string; disk: DiskSkill | undefined; unsynced: boolean },
    wanted: LoadedFile[],
    link: NewLink | undefined,
  ): Promise<void> {
    const edit = await planEdit(target.realDir, target.disk, wanted);
    if (target.unsynced && target.disk && !this.dryRun) change.savedTo = await this.copies.keep(target.disk);
    if (!this.admit(change)) return;
    const diskHash = hashFiles(wanted.filter((file) => !isLeftOut(file)));
    const add = link && { ...link, registry: this.env.registry.id, diskHash, written: true };
    this.batch.folders.push({ change, edit, wanted, link: { dir: target.realDir, add, wrote: true } });
    this.count({ files: wanted });
  }

  async finish(): Promise<SyncReport> {
    await this.flush();
    await this.writing;
    return { ...this.report, shelves: [...this.shelves] };
  }

  private count(skill: Pick<SkillFolder, 'files'> | undefined): void {
    for (const file of skill?.files ?? []) this.batch.bytes += file.size;
  }

  private fail(change: SyncChange, problem: Problem): void {
    this.report.changes.splice(this.report.changes.lastIndexOf(change), 1);
    this.problem(problem);
  }

  /** Starts writing the batch, so that the next is read while the disk is busy. A failure surfaces at the next flush. */
  private async flush(): Promise<void> {
    await this.writing;
    this.writing = this.write(this.batch);
    this.writing.catch(() => {});
    this.batch = emptyBatch();
  }

  private async write({ records, folders, links }: Batch): Promise<void> {
    const outcomes = records.length > 0 ? await this.env.registry.write(records.map(({ write }) => write)) : [];
    for (const [index, { change, write, link }] of records.entries()) {
      const { error, shadowedBy } = outcomes[index] ?? {};
      if (error) this.fail(change, { severity: 'error', file: change.dir, message: error.message, code: error.code });
      else links.push(link);
      if (shadowedBy)
        this.problem(warning(change.dir, `${refOf(write.key)} is stored, but shadowed by ${shadowedBy}.`));
    }
    await saveLinks(this.env.links, links);
    if (folders.length === 0) return;
    const failures = await writeFolders(this.env, folders);
    for (const { change, edit } of folders) {
      const problem = failures.get(edit);
      if (problem) this.fail(change, problem);
    }
  }
}
