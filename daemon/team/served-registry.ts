import { SkillgestureError, toWireError } from '../../protocol/errors.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { type Caller, requireRole } from '../caller.ts';
import { summariseSkill } from '../folders/summary.ts';
import type { Library } from '../library.ts';
import { refOf } from '../registry/precedence.ts';
import { loadFiles } from '../skills/content.ts';
import { requireWritable } from '../skills/draft.ts';
import type { SkillRecord } from '../skills/table.ts';
import { SkillView } from '../skills/view.ts';
import { GLOBAL, type Shelf } from '../store/records.ts';
import { LocalRegistry } from '../sync/local-registry.ts';
import { type ChangeOutcome, describeShelf, type RecordChange, type RecordHead, shelfKey } from '../sync/registry.ts';
import { PAGE_BYTES } from './skill-files.ts';
import { fromWire, toWire } from './wire-files.ts';

type Stored<Head> = Head & { source: 'server' | 'mirrored' };

/** This store, for another daemon's sync engine. `LocalRegistry` trusts its caller, so every check is made here. */
export class ServedRegistry {
  private constructor(
    private readonly view: SkillView,
    private readonly local: LocalRegistry,
  ) {}

  static async open(library: Library, { local: _, ...caller }: Caller): Promise<ServedRegistry> {
    return new ServedRegistry(await SkillView.open(library, caller), await LocalRegistry.open(library, caller));
  }

  async shelves({ scope }: Args<'registry.shelves'>): Promise<Result<'registry.shelves'>> {
    return { shelves: await this.local.shelves(scope) };
  }

  async list({ shelf, name }: Args<'registry.list'>): Promise<Result<'registry.list'>> {
    this.requireReachable(shelf);
    // `_global` also holds the skills that apply only in folders of this machine.
    const applies = ({ fields }: SkillRecord): boolean => shelf.workspace !== GLOBAL || fields.global;
    return { heads: (await this.local.list(shelf, name, applies)) as Stored<RecordHead>[] };
  }

  async find({ name, scope }: Args<'registry.find'>): Promise<Result<'registry.find'>> {
    return { head: (await this.local.find(name, scope)) as Stored<RecordHead> };
  }

  async resolved(): Promise<Result<'registry.resolved'>> {
    return { skills: (await this.local.resolved(() => false)) as Result<'registry.resolved'>['skills'] };
  }

  async files({ heads: [first, ...others] }: Args<'registry.files'>): Promise<Result<'registry.files'>> {
    const { skills } = this.view.library;
    const sizeOf = ({ fields }: SkillRecord): number => skills.filesOf(fields).reduce((sum, { size }) => sum + size, 0);
    const wanted = this.stateOf(first);
    if (!wanted) throw new SkillgestureError('SKILL_NOT_FOUND', `There is no such version of ${refOf(first)} here.`);
    const attachments: Buffer[] = [];
    const contents: Result<'registry.files'>['contents'] = [toWire(await loadFiles(this.view, wanted), attachments)];
    let room = PAGE_BYTES - sizeOf(wanted);
    for (const head of others) {
      const state = this.stateOf(head);
      room -= state ? sizeOf(state) : 0;
      if (!state || room < 0) break;
      contents.push(toWire(await loadFiles(this.view, state), attachments));
    }
    return { contents, attachments };
  }

  async write({ changes, attachments }: Args<'registry.write'>): Promise<Result<'registry.write'>> {
    for (const { key } of changes) {
      this.requireReachable(key);
      requireWritable(this.view, key);
    }
    const accepted: RecordChange[] = [];
    const refusals: (ChangeOutcome | undefined)[] = [];
    for (const change of changes) {
      try {
        if (change.skill) this.requireGroup(change.key.group);
        accepted.push(await readChange(change, attachments));
        refusals.push(undefined);
      } catch (error) {
        if (!(error instanceof SkillgestureError)) throw error;
        refusals.push({ error: toWireError(error) });
      }
    }
    const done = await this.local.write(accepted);
    return { outcomes: changes.map(({ key }, at) => ({ ref: refOf(key), ...(refusals[at] ?? done.shift()) })) };
  }

  /** A push makes a group that is missing. Groups belong to every workspace, and change what a name means there. */
  private requireGroup(id: string): void {
    if (!this.view.group(id)) requireRole(this.view.caller, 'admin', `make the new group ${id}`);
  }

  /** The state with that content, so a record that has changed since it was listed still gives what was listed. */
  private stateOf(head: RecordHead): SkillRecord | undefined {
    const { skills } = this.view.library;
    const newest = skills.at(head);
    if (!newest || !this.view.rank(newest)) return undefined;
    for (const state of skills.history(newest.id)) if (state.fields.contentHash === head.contentHash) return state;
    return undefined;
  }

  private requireReachable(shelf: Shelf): void {
    if (this.view.shelves.some((own) => shelfKey(own) === shelfKey(shelf))) return;
    const where = shelf.user ? `the records of ${shelf.user} in ${shelf.workspace}` : describeShelf(shelf);
    throw new SkillgestureError('FORBIDDEN', `This token does not reach ${where}.`);
  }
}

async function readChange(
  { key, expected, skill }: Args<'registry.write'>['changes'][number],
  attachments: Buffer[],
): Promise<RecordChange> {
  if (!skill) return { key, expected, skill };
  const files = await fromWire(skill.files, attachments);
  // The title stands in for the folder's name, which is what names a skill without frontmatter.
  const summary = await summariseSkill(skill.title.replaceAll('/', '-'), files, []);
  return { key, expected, skill: { ...summary, files, warnings: [] } };
}
