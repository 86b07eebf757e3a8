import { EventEmitter } from 'node:events';
import { existsSync } from 'node:fs';
import type { AmbientRoot } from '../ambient/root.ts';
import type { Steps } from '../folders/pace.ts';
import { pace } from '../folders/pace.ts';
import type { Library } from '../library.ts';
import { Queue } from '../queue.ts';
import type { SkillRecord } from '../skills/table.ts';
import {
  documentsOf,
  folderOf,
  isAmbient,
  nodeOf,
  parseKey,
  readEntry,
  rootAudience,
  type SkillDocument,
  searchText,
  skillKey,
  summaryOf,
} from './documents.ts';
import { giveWay, type Pause } from './give-way.ts';
import { IndexFile } from './index-file.ts';
import { SaveSchedule } from './save-schedule.ts';
import type { Snapshot } from './snapshot.ts';
import { TextIndex } from './text-index.ts';
import { hashText } from './words.ts';

const EARLY_ROUNDS = 2;

/** Keeps the index in step with the store and with the ambient folders. A write only notes which skill it changed. */
export class Indexer extends EventEmitter<{ changed: [] }> {
  index = new TextIndex();
  private readonly file: IndexFile;
  private readonly written = new Set<string>();
  /** Whether every stored skill has been compared with the index, so that `written` is all that is left to do. */
  private compared = false;
  private readonly rootsSeen = new Map<string, AmbientRoot['byName']>();
  private readonly subskillKeys = new Map<string, string[]>();
  /** Changes to the index run one at a time. */
  private readonly queue = new Queue();
  private lastUpdate: Promise<void> = Promise.resolve();
  private waiting = 0;
  private readonly saves = new SaveSchedule(() =>
    this.save().catch((error: unknown) => {
      if (!this.stopping.signal.aborted) this.library.log.warn({ err: error }, 'could not save the search index');
    }),
  );
  private readonly stopping = new AbortController();

  constructor(private readonly library: Library) {
    super();
    this.file = new IndexFile(library);
    library.skills.on('committed', ({ id }) => this.written.add(id));
    void this.queue.add(async () => {
      const { index, isCurrent } = await this.file.load();
      this.index = index;
      this.compared = isCurrent;
      for (const key of index.keys()) this.noteSubskill(key);
      this.emit('changed');
    });
  }

  /** Settles once the index holds every write acknowledged so far, and these roots as they were last read. */
  async catchUp(roots: AmbientRoot[]): Promise<void> {
    this.waiting++;
    try {
      // The file may be overwritten while an update runs.
      do await this.update(roots);
      while (!(this.compared && this.index.units.isIntact) && !this.stopping.signal.aborted);
    } finally {
      this.waiting--;
    }
  }

  /** The same as `catchUp`, but it gives way to requests for as long as no search is waiting. */
  update(roots: AmbientRoot[] = []): Promise<void> {
    const seen = roots.every((root) => this.rootsSeen.get(rootAudience(root)) === root.byName);
    if (this.isCurrent && seen && this.index.units.isIntact) return this.lastUpdate;
    this.lastUpdate = this.queue.add(() => this.bringUpToDate(roots));
    return this.lastUpdate;
  }

  /** The text to embed for a document, unless it has gone. */
  summary(key: string, audience: string): string | undefined {
    const { id, name, subskillId } = parseKey(key);
    const onDisk = this.rootsSeen.get(audience)?.get(name);
    const record = isAmbient(audience) ? onDisk?.find((other) => other.id === id) : this.library.skills.byId(id);
    const node = record && nodeOf(record, subskillId);
    return node && summaryOf(node);
  }

  async stop(): Promise<void> {
    this.stopping.abort();
    await this.saves.stop();
    await this.queue.drained;
  }

  private get isCurrent(): boolean {
    return this.compared && this.written.size === 0;
  }

  private async run(steps: Steps, pause: Pause): Promise<void> {
    while (!this.stopping.signal.aborted && !steps.next().done) {
      const paused = pause();
      if (paused) await paused;
    }
  }

  private async bringUpToDate(roots: AmbientRoot[]): Promise<void> {
    if (!this.index.units.isIntact) {
      this.compared = false;
      this.rootsSeen.clear();
      await this.replaceIndex(new TextIndex());
    }
    const wasCompared = this.compared;
    try {
      await this.run(this.updateSteps(roots), () => (this.waiting > 0 ? pace() : giveWay()));
    } catch (error) {
      this.compared = false;
      throw error;
    }
    if (this.stopping.signal.aborted) return;
    this.emit('changed');
    // The save's receipt spares the next start the comparison.
    if (!wasCompared && this.index.size > 0) this.saves.saveAfterPause();
    else this.saves.consider(this.index.size);
  }

  /** Changes and searches go on during a save. The saved index then takes over, which frees the memory of this one. */
  private async save(): Promise<void> {
    const { signal } = this.stopping;
    const snapshot = await this.queue.add(async () => {
      signal.throwIfAborted();
      this.forgetMissingFolders();
      this.saves.reset();
      return this.file.snapshotOf(this.index, this.isCurrent);
    });
    const saved = await this.file.save(snapshot, () => {
      signal.throwIfAborted();
      return this.saves.isFallingBehind ? pace() : giveWay();
    });
    try {
      await this.handOver(snapshot, saved);
    } finally {
      if (this.index !== saved) await saved.close();
    }
  }

  /** Searches wait only for the last round of catching up, which the earlier ones leave little to do. */
  private async handOver({ index, documents }: Snapshot, saved: TextIndex): Promise<void> {
    let followed = documents;
    for (let round = 0; round < EARLY_ROUNDS; round++) {
      const latest = await this.queue.add(async () => [...index.documents]);
      await this.run(saved.follow(index, followed, latest), pace);
      followed = latest;
    }
    await this.queue.add(async () => {
      await this.run(saved.follow(index, followed, index.documents), pace);
      if (this.index === index && !this.stopping.signal.aborted) await this.replaceIndex(saved);
    });
  }

  private replaceIndex(index: TextIndex): Promise<void> {
    const replaced = this.index;
    this.index = index;
    return replaced.close();
  }

  private *updateSteps(roots: AmbientRoot[]): Steps {
    const { skills } = this.library;
    const ids = [...this.written];
    this.written.clear();
    if (this.compared) {
      for (const id of ids) {
        const record = skills.byId(id);
        if (record) yield* this.putSkill(record);
      }
    } else {
      yield* this.compare(skills.all(), (audience) => !isAmbient(audience));
      this.compared = true;
    }
    for (const root of roots) {
      const [audience, { byName }] = [rootAudience(root), root];
      if (this.rootsSeen.get(audience) === byName) continue;
      yield* this.compare([...byName.values()].flat(), (other) => other === audience, root);
      this.rootsSeen.set(audience, byName);
    }
  }

  /** Makes the documents of some audiences those of `records`. */
  private *compare(records: Iterable<SkillRecord>, covers: (audience: string) => boolean, root?: AmbientRoot): Steps {
    const wanted = new Set<string>();
    for (const record of records) for (const key of yield* this.putSkill(record, root)) wanted.add(key);
    for (const document of this.index.documents) {
      if (document && covers(document.audience) && !wanted.has(document.key)) this.remove(document.key);
    }
  }

  /** Returns the keys of the skill's documents. */
  private *putSkill(record: SkillRecord, root?: AmbientRoot): Steps<string[]> {
    const documents = documentsOf(record, root);
    const keys = documents.map(({ key }) => key);
    const own = skillKey(record, root);
    for (const key of [own, ...(this.subskillKeys.get(own) ?? [])]) if (!keys.includes(key)) this.remove(key);
    this.subskillKeys.delete(own);
    for (const document of documents) {
      if (!this.index.holds(document)) yield* this.putDocument(document, root);
      this.noteSubskill(document.key);
    }
    yield;
    return keys;
  }

  private *putDocument(document: SkillDocument, root?: AmbientRoot): Steps {
    let markdown: string | undefined;
    try {
      markdown = readEntry(this.library, document, root);
    } catch (error) {
      this.library.log.warn({ err: error, skill: document.record.name }, 'search covers its name and description only');
    }
    // No document has the fingerprint 0, so one that could not be read is tried again.
    const fingerprint = markdown === undefined ? 0 : document.fingerprint;
    const label = { ...document, fingerprint, gist: hashText(summaryOf(document.node)) };
    yield* this.index.put(label, searchText(document, markdown ?? ''));
    this.saves.noteChange();
  }

  private remove(key: string): void {
    if (this.index.numberOf(key) === undefined) return;
    this.index.remove(key);
    this.saves.noteChange();
  }

  private noteSubskill(key: string): void {
    const { subskillId, skillKey: parent } = parseKey(key);
    if (subskillId) this.subskillKeys.set(parent, [...(this.subskillKeys.get(parent) ?? []), key]);
  }

  /** Worktrees come and go, and nobody asks again about the skills of one that has gone. */
  private forgetMissingFolders(): void {
    const exists = new Map<string, boolean>();
    for (const document of this.index.documents) {
      if (!document || !isAmbient(document.audience)) continue;
      const { key, audience } = document;
      if (!exists.has(audience)) exists.set(audience, existsSync(folderOf(audience)));
      if (exists.get(audience)) continue;
      this.remove(key);
      this.rootsSeen.delete(audience);
    }
  }
}
