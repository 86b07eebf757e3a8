import { realpathSync } from 'node:fs';
import type { Problem } from '../../protocol/errors.ts';
import { sweepFolders } from '../folders/find.ts';
import { pace } from '../folders/pace.ts';
import type { LinkPolicy } from '../folders/types.ts';
import { isUnchanged, type Witness, witnessOf } from '../folders/witnesses.ts';
import { compareKeys } from '../registry/order.ts';
import { type SkillRecord, treeKey } from '../skills/table.ts';
import { watchForHints } from './hints.ts';
import { type AmbientSkill, isCurrent, readAmbientSkill } from './skill.ts';

/** A change shows within 200 ms, so this much may pass between two looks at a folder that nothing watches. */
const LOOK_MS = 100;
/** Catches what the watcher misses, within 5 s. */
const SWEEP_MS = 4000;
const SETTLE_MS = 25;
/** The first calls of an agent come before the watcher is loaded. */
const WATCH_DELAY_MS = 300;
/** A watch costs memory for each folder. A larger root is left to the sweep, and to the check that each read makes. */
const MAX_WATCHED_SKILLS = 1000;

export interface RootHost {
  changed(): void;
  /** What `freshen` says, or what the root holds, may now be different. */
  stirred(): void;
  failed(error: unknown): void;
  /** Whether the folder is an unchanged copy of a stored skill, and so is no skill of its own. */
  isOwnCopy(dir: string): boolean | Promise<boolean>;
}

/** One folder of skills on disk, such as `~/.claude/skills`. It need not exist. */
export class AmbientRoot {
  /** The records of each name, sorted by name. A change makes a new map, which is how search knows of it. */
  byName = new Map<string, SkillRecord[]>();
  treeKeys: string[] = [];
  problems: Problem[] = [];
  private skills = new Map<string, AmbientSkill>();
  private shown: SkillRecord[] = [];
  /** Of the folder itself. Absent until the first sweep. */
  private witness?: Witness;
  private lookedAt = 0;
  private sweptAt = 0;
  private sweeping?: Promise<void>;
  private queued?: Promise<void>;
  private hinted?: NodeJS.Timeout;
  private trusted = false;
  private hasLinks = false;
  private timers: NodeJS.Timeout[] = [];
  private watcher?: { identity: number; stop: Promise<() => Promise<void>> };

  constructor(
    readonly dir: string,
    private readonly workspace: string,
    readonly policy: LinkPolicy,
    private readonly host: RootHost,
  ) {}

  get isWatched(): boolean {
    return this.timers.length > 0 && this.exists;
  }

  private get exists(): boolean {
    return !this.witness || this.witness.ino !== undefined;
  }

  private get hasChanged(): boolean {
    return !this.witness || !isUnchanged(this.witness);
  }

  /** Settles once the records are as fresh as is promised. Most of the time there is nothing to wait for. */
  freshen(now: number, force = false): Promise<void> | undefined {
    if (this.sweptAt === 0) return this.sweeping ?? this.sweep();
    const small = this.skills.size <= MAX_WATCHED_SKILLS;
    if (this.hinted) return this.sweep();
    if (!force && now - this.lookedAt < LOOK_MS) return small ? (this.queued ?? this.sweeping) : undefined;
    this.lookedAt = now;
    const covered = this.trusted && !this.hasLinks && !force;
    const overdue = now - this.sweptAt > SWEEP_MS + 1000 && this.timers.length === 0;
    const due = (this.exists && (overdue || (small && !covered))) || this.hasChanged;
    return due ? this.sweep() : small ? this.sweeping : undefined;
  }

  /** Unless the host is told otherwise, `freshen` has nothing to do before this time once it has had nothing to do. */
  get calmUntil(): number {
    return this.lookedAt + LOOK_MS;
  }

  /** Whether the record is still what its folder says. */
  vouchesFor(record: SkillRecord): boolean {
    const skill = this.skills.get(record.fields.dir ?? '');
    return skill?.record === record && isCurrent(skill);
  }

  /** Brings one record up to date. An edit that leaves it where it is in the lists needs no look at other folders. */
  async reread(record: SkillRecord): Promise<void> {
    const dir = record.fields.dir ?? '';
    if (this.skills.size <= MAX_WATCHED_SKILLS) return this.sweep();
    const skill = await readAmbientSkill(dir, this.workspace, this.policy);
    const isOwnCopy = await this.host.isOwnCopy(dir);
    const fresh = skill.record;
    const at = this.shown.indexOf(record);
    if (!fresh || isOwnCopy || at < 0 || treeKey(fresh) !== treeKey(record)) return this.sweep();
    this.skills.set(dir, skill);
    this.shown[at] = fresh;
    const named = this.byName.get(record.name) ?? [];
    this.byName = new Map(this.byName).set(record.name, named.with(named.indexOf(record), fresh));
    this.host.changed();
  }

  /** Settles after a sweep that began no earlier than this call. */
  sweep(): Promise<void> {
    this.host.stirred();
    clearTimeout(this.hinted);
    this.hinted = undefined;
    if (this.sweeping) {
      this.queued ??= this.sweeping.then(() => {
        this.queued = undefined;
        return this.sweep();
      });
      return this.queued;
    }
    this.sweeping = this.read()
      .catch(this.host.failed)
      .finally(() => {
        this.sweeping = undefined;
        this.host.stirred();
      });
    return this.sweeping;
  }

  watch(): void {
    if (this.timers.length > 0) return;
    const sweep = (): void => void (this.exists || this.hasChanged ? this.sweep() : 0);
    this.timers = [setInterval(sweep, SWEEP_MS).unref()];
    if (this.exists) this.timers.push(setTimeout(() => this.updateWatcher(), WATCH_DELAY_MS).unref());
  }

  unwatch(): void {
    for (const timer of this.timers.splice(0)) clearTimeout(timer);
    this.updateWatcher();
  }

  private async read(): Promise<void> {
    const startedAt = Date.now();
    const wasMissing = !this.exists;
    this.witness = witnessOf(`${this.dir}/.`, startedAt);
    const skills = new Map<string, AmbientSkill>();
    const shown: SkillRecord[] = [];
    const problems: Problem[] = [];
    let hasLinks = false;
    const realRoot = this.exists ? realpathSync.native(this.dir) : '';
    for (const found of this.exists ? sweepFolders(this.dir, this.policy) : []) {
      await pace();
      if (found && 'dir' in found) {
        const known = this.skills.get(found.dir);
        const skill =
          known && isCurrent(known) ? known : await readAmbientSkill(found.dir, this.workspace, this.policy);
        skills.set(found.dir, skill);
        hasLinks ||= found.realDir !== realRoot + found.dir.slice(this.dir.length);
        hasLinks ||= found.entries.some((entry) => entry.isSymbolicLink());
        if (await this.host.isOwnCopy(found.dir)) continue;
        if (skill.record) shown.push(skill.record);
        problems.push(...skill.problems);
      } else if (found) problems.push(found);
    }
    this.skills = skills;
    this.problems = problems;
    this.hasLinks = hasLinks || realRoot !== this.dir;
    this.sweptAt = this.lookedAt = startedAt;
    if (shown.length !== this.shown.length || shown.some((record, at) => record !== this.shown[at])) this.show(shown);
    if (this.watcher || wasMissing) this.updateWatcher();
  }

  private show(records: SkillRecord[]): void {
    this.shown = records;
    this.byName = new Map();
    for (const record of records.toSorted((a, b) => compareKeys(a.name, b.name))) {
      this.byName.set(record.name, [...(this.byName.get(record.name) ?? []), record]);
    }
    this.treeKeys = records.map(treeKey).sort(compareKeys);
    this.host.changed();
  }

  /** chokidar misses a root that is swapped by a rename, so the watcher is tied to the root's inode. */
  private updateWatcher(): void {
    const wanted = this.isWatched && this.skills.size <= MAX_WATCHED_SKILLS;
    const identity = wanted ? this.witness?.ino : undefined;
    if (identity === this.watcher?.identity) return;
    this.watcher?.stop.then((stop) => stop()).catch(this.host.failed);
    this.watcher = undefined;
    this.trusted = false;
    if (identity === undefined) return;
    const onHint = (): void => {
      this.hinted ??= setTimeout(() => void this.sweep(), SETTLE_MS).unref();
      this.host.stirred();
    };
    const onTrust = (trusted: boolean): void => {
      this.trusted = trusted;
      // Something may have changed while the watcher was starting.
      onHint();
    };
    const stop = watchForHints(this.dir, { isSkill: (dir) => this.skills.has(dir), onHint, onTrust });
    stop.catch(this.host.failed);
    this.watcher = { identity, stop };
  }
}
