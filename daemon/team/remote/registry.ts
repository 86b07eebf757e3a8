import { SkillgestureError, toWireError } from '../../../protocol/errors.ts';
import type { SkillScope } from '../../../protocol/hello.ts';
import { type RegistryMethod, registryShapes, type WireFiles } from '../../../protocol/methods/remote-sync.ts';
import type { RemoteInfo } from '../../../protocol/methods/team.ts';
import type { Params, Result } from '../../../protocol/methods.ts';
import type { Caller } from '../../caller.ts';
import { hashFiles } from '../../folders/files.ts';
import type { LoadedFile } from '../../folders/types.ts';
import type { Call } from '../../operations.ts';
import { refOf } from '../../registry/precedence.ts';
import type { Shelf } from '../../store/records.ts';
import {
  type ChangeOutcome,
  type RecordChange,
  type RecordHead,
  type ResolvedSkill,
  type SkillRegistry,
  slotOf,
} from '../../sync/registry.ts';
import { fromWire, toWire } from '../wire-files.ts';
import { unknownRemote } from './remotes.ts';
import { registryIdOf } from './standpoint.ts';

const MAX_READ_AHEAD = 200;

/** A team server's skills, for the length of one sync command. */
export class RemoteRegistry implements SkillRegistry {
  readonly id: string;
  private readonly places = new WeakMap<RecordHead, { listing: RecordHead[]; at: number }>();
  /** The last answer to `registry.files`, by content hash. */
  private fetched = new Map<string, WireFiles>();
  private attachments: Buffer[] = [];
  private readAhead = 1;
  /** A run goes on after a skill fails, and must not wait for a dead server once for each. */
  private outage: unknown;

  private constructor(
    private readonly call: Call,
    private readonly caller: Caller,
    private readonly remote: RemoteInfo,
  ) {
    this.id = registryIdOf(remote);
  }

  static async open(call: Call, caller: Caller, name: string): Promise<RemoteRegistry> {
    const remote = (await call(caller, 'remote.list', {})).remotes.find((each) => each.name === name.normalize('NFC'));
    if (!remote) throw unknownRemote(name);
    return new RemoteRegistry(call, caller, remote);
  }

  async shelves(scope: SkillScope): Promise<[Shelf, ...Shelf[]]> {
    return (await this.ask('registry.shelves', { scope })).shelves;
  }

  async list(shelf: Shelf, name?: string): Promise<RecordHead[]> {
    return this.noteOrder((await this.ask('registry.list', { shelf, name }, shelf)).heads);
  }

  async find(name: string, scope?: SkillScope): Promise<RecordHead> {
    return (await this.ask('registry.find', { name, scope })).head;
  }

  async resolved(): Promise<ResolvedSkill[]> {
    return this.noteOrder((await this.ask('registry.resolved', {})).skills);
  }

  async files(head: RecordHead): Promise<LoadedFile[]> {
    if (!this.fetched.has(head.contentHash)) await this.fetchFrom(head);
    const files = await fromWire(this.fetched.get(head.contentHash) ?? [], this.attachments);
    if (hashFiles(files) === head.contentHash) return files;
    throw this.malformed(`the files of ${refOf(head)} do not match their hash`);
  }

  /** Each workspace is one request, and one that the token may not write does not stop the others. */
  async write(changes: RecordChange[]): Promise<ChangeOutcome[]> {
    const outcomes = new Map<RecordChange, ChangeOutcome | undefined>();
    for (const workspace of new Set(changes.map(({ key }) => key.workspace))) {
      const batch = changes.filter(({ key }) => key.workspace === workspace);
      const answers = await this.send(workspace, batch).catch((cause: unknown) => {
        const error = toWireError(cause);
        if (error.code !== 'FORBIDDEN') throw cause;
        return batch.map(() => ({ error }));
      });
      for (const [at, change] of batch.entries()) outcomes.set(change, answers[at]);
    }
    return changes.map((change) => outcomes.get(change) ?? { error: toWireError(this.malformed('it is too short')) });
  }

  private async send(workspace: string, batch: RecordChange[]): Promise<ChangeOutcome[]> {
    const attachments: Buffer[] = [];
    const changes = batch.map(({ key, expected, skill }) => ({
      key: slotOf(key),
      expected,
      skill: skill && { title: skill.title, files: toWire(skill.files, attachments) },
    }));
    const params = { changes, attachments } as Params<'registry.write'>;
    return (await this.ask('registry.write', params, { workspace })).outcomes;
  }

  /** The engine takes skills one by one, mostly in the order of a listing. The more it takes, the more come at once. */
  private async fetchFrom(head: RecordHead): Promise<void> {
    const { listing = [head], at = 0 } = this.places.get(head) ?? {};
    const wanted = listing.slice(at, at + this.readAhead);
    const heads = wanted.map((each) => ({ ...slotOf(each), contentHash: each.contentHash }));
    const { contents, attachments } = await this.ask('registry.files', { heads } as Params<'registry.files'>, head);
    this.fetched = new Map(contents.map((files, index) => [wanted[index]?.contentHash ?? '', files]));
    this.attachments = attachments;
    this.readAhead = Math.min(this.readAhead * 2, MAX_READ_AHEAD);
  }

  private noteOrder<Head extends RecordHead>(listing: Head[]): Head[] {
    for (const [at, head] of listing.entries()) this.places.set(head, { listing, at });
    return [...listing];
  }

  /** A folder may be linked to a record in any of the token's workspaces, and `about` says which one is meant. */
  private async ask<Name extends RegistryMethod>(
    name: Name,
    params: Params<Name>,
    about?: { workspace: string },
  ): Promise<Result<Name>> {
    if (this.outage) throw this.outage;
    const workspace = this.remote.workspaces.find((each) => each === about?.workspace);
    const caller = workspace ? { ...this.caller, workspace } : this.caller;
    const answer = await this.call(caller, name, params).catch((error: unknown) => {
      if (['REMOTE_UNREACHABLE', 'UNAUTHENTICATED', 'RATE_LIMITED'].includes(toWireError(error).code))
        this.outage = error;
      throw error;
    });
    const { data, error } = registryShapes().answers[name].safeParse(answer);
    if (error) throw this.malformed(`${error.issues[0]?.path.join('.')}: ${error.issues[0]?.message}`);
    return data as Result<Name>;
  }

  private malformed(cause: string): SkillgestureError {
    return new SkillgestureError('REMOTE_UNREACHABLE', `The answer of ${this.remote.name} cannot be used (${cause}).`);
  }
}
