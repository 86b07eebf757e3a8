import type { Problem } from '../../protocol/errors.ts';
import { pace } from '../folders/pace.ts';
import { toProblem } from '../folders/problems.ts';
import type { LoadedFile } from '../folders/types.ts';
import { flush, flushFileSystems } from './flush.ts';
import { commitEdit, committedPaths, discardEdit, type FolderEdit, stagedPaths, stageEdit } from './folder-edit.ts';
import { type LinkChange, type LinkTable, type PathTable, saveLinks } from './links.ts';

interface JournalEntry {
  edit: FolderEdit;
  /** To be saved once the edit is committed. */
  link: LinkChange;
  /** All of its new content is staged, so it can be finished after a crash. */
  staged: boolean;
}

export interface SyncTables {
  links: LinkTable;
  journal: PathTable<JournalEntry>;
  /** What the last push of each folder did not take. */
  leftOut: PathTable<Problem>;
}

export interface FolderWrite extends Omit<JournalEntry, 'staged'> {
  wanted: LoadedFile[];
}

/** Flushes that overlap share the file system's commits. One of Node's four threads is left for the store. */
const PARALLEL_FLUSHES = 3;
/** Flushing a whole file system also waits for what other programs wrote, so a few paths are flushed one by one. */
const MANY_PATHS = 100;

type Failures = Map<FolderEdit, Problem>;

async function attempt(edit: FolderEdit, failures: Failures, step: () => unknown): Promise<void> {
  try {
    await step();
  } catch (error) {
    const problem = toProblem(error, edit.dir);
    failures.set(edit, { ...problem, file: problem.file.replace(edit.staging, () => edit.dir) });
    try {
      discardEdit(edit);
    } catch {
      // The cause that is reported also keeps the staging folder from being removed, and no reader looks into one.
    }
  }
  await pace();
}

/** A base that outlasted its files would make what a power cut left of them look like an edit. */
async function flushAll(
  entries: { edit: FolderEdit }[],
  failures: Failures,
  pathsOf: (edit: FolderEdit) => Set<string>,
): Promise<void> {
  const queue = entries.filter(({ edit }) => !failures.has(edit)).map(({ edit }) => ({ edit, paths: pathsOf(edit) }));
  const isMany = new Set(queue.flatMap(({ paths }) => [...paths])).size > MANY_PATHS;
  if (isMany && (await flushFileSystems(queue.map(({ edit }) => edit.dir)))) return;
  const begun = new Map<string, Promise<void>>();
  const drain = async (): Promise<void> => {
    for (let next = queue.pop(); next; next = queue.pop()) {
      const { edit, paths } = next;
      await attempt(edit, failures, () => flush(paths, begun));
    }
  };
  await Promise.all(Array.from({ length: PARALLEL_FLUSHES }, drain));
}

async function finish(tables: SyncTables, entries: JournalEntry[], failures: Failures): Promise<void> {
  for (const { edit, staged } of entries) {
    await attempt(edit, failures, () => (staged ? commitEdit(edit) : discardEdit(edit)));
  }
  await flushAll(entries, failures, committedPaths);
  const committed = entries.filter(({ edit, staged }) => staged && !failures.has(edit));
  await saveLinks(
    tables.links,
    committed.map(({ link }) => link),
  );
  await tables.journal.save(new Map(entries.map(({ edit }) => [edit.dir, undefined])));
}

/** Writes folders so that, wherever the process dies, `recoverWrites` leaves each wholly old or wholly new. */
export async function writeFolders(tables: SyncTables, writes: FolderWrite[]): Promise<Failures> {
  const failures: Failures = new Map();
  const record = async (staged: boolean): Promise<JournalEntry[]> => {
    const entries = writes.map(({ edit, link }) => ({ edit, link, staged: staged && !failures.has(edit) }));
    await tables.journal.save(new Map(entries.map((entry) => [entry.edit.dir, entry])));
    return entries;
  };
  await record(false);
  for (const { edit, wanted } of writes) await attempt(edit, failures, () => stageEdit(edit, wanted));
  await flushAll(writes, failures, stagedPaths);
  await finish(tables, await record(true), failures);
  return failures;
}

/** Finishes or undoes what a killed daemon was writing. Must run before any other sync work. */
export async function recoverWrites(tables: SyncTables): Promise<Problem[]> {
  const entries = Array.from(tables.journal.under('/'), ([, entry]) => entry);
  const failures: Failures = new Map();
  if (entries.length > 0) await finish(tables, entries, failures);
  return [...failures.values()];
}
