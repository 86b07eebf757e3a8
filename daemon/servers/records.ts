import { SkillgestureError } from '../../protocol/errors.ts';
import type { JsonObject, ServerEntry } from '../../protocol/server-entry.ts';
import { type Caller, OWNER } from '../caller.ts';
import { meaningOf } from '../configs/entry.ts';
import { mapValues } from '../configs/json-values.ts';
import { hashBytes } from '../folders/files.ts';
import { differingKeys } from '../registry/history.ts';
import { type Concealed, reveal, type Secrets } from '../secrets/conceal.ts';
import type { Vault } from '../secrets/vault.ts';
import type { CachedTable } from '../store/cached.ts';
import { RecordTable, type Revision, type Slot } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { Listings } from './listings.ts';

const REMEMBERED_APPROVALS = 100;

export interface ServerFields {
  template: ServerEntry;
  /** The secrets by label, encrypted. */
  sealed?: string;
  digest: string;
  plain?: string[];
  description?: string;
  metadata?: JsonObject;
  /** The revision at which the record was made, or made again after a delete. Earlier approvals do not count. */
  since: number;
}

export type ServerRecord = Revision<ServerFields> & {
  /** Only for a record of a `.mcp.json`, which is never stored. */
  ambient?: { file: string; secrets: Secrets };
};

/** What one user has approved of one record. */
interface Approval {
  revision: number;
  /** The last is in force. The others may be restored without being shown again. */
  digests: string[];
}

/** Stored servers with their secrets, and who has approved which version. */
export class ServerTable extends RecordTable<ServerFields> {
  readonly listings = new Listings<ServerRecord>();
  private readonly approvals: CachedTable<Approval, [id: string, user: string]>;

  constructor(
    store: Store,
    private readonly vault: Vault,
  ) {
    super(store, 'mcp');
    this.approvals = store.cachedTable('mcp.approvals');
    this.on('committed', ({ name }) => this.listings.noteChange(name));
  }

  liveAt(slot: Slot): ServerRecord | undefined {
    const head = this.at(slot);
    return head?.deleted ? undefined : head;
  }

  /** Keyed where there are secrets, so that the store gives nothing to test guesses against. */
  digestOf(concealed: Concealed): string {
    const meaning = meaningOf(reveal(concealed));
    const isKeyed = Object.keys(concealed.secrets).length > 0;
    return isKeyed ? this.vault.digest(meaning) : hashBytes(meaning);
  }

  digestsOf(secrets: Secrets): Record<string, string> {
    return mapValues(secrets, (secret) => this.vault.digest(secret));
  }

  seal(concealed: Concealed): Pick<ServerFields, 'template' | 'sealed' | 'digest'> {
    const { template, secrets } = concealed;
    const sealed = Object.keys(secrets).length > 0 ? this.vault.seal(JSON.stringify(secrets)) : undefined;
    return { template, sealed, digest: this.digestOf(concealed) };
  }

  secretsOf({ name, fields, ambient }: ServerRecord): Secrets {
    try {
      return ambient?.secrets ?? (fields.sealed ? JSON.parse(this.vault.open(fields.sealed)) : {});
    } catch (error) {
      if (!(error instanceof SkillgestureError)) throw error;
      throw new SkillgestureError(error.code, `The secrets of "${name}" cannot be read. ${error.message}`);
    }
  }

  /** The secrets, or why they cannot be read. */
  trySecretsOf(record: ServerRecord): { secrets?: Secrets; error?: string } {
    try {
      return { secrets: this.secretsOf(record) };
    } catch (error) {
      if (!(error instanceof SkillgestureError)) throw error;
      return { error: error.message };
    }
  }

  /** Tells why the key does not fit a record's secrets, if it does not. It looks at the key file once for all of them. */
  keyChecker(): (record: ServerRecord) => string | undefined {
    let prefix: string | undefined;
    return (record) => {
      const { sealed } = record.fields;
      if (!sealed) return undefined;
      prefix ??= this.vault.prefix();
      return prefix && sealed.startsWith(prefix) ? undefined : this.trySecretsOf(record).error;
    };
  }

  /** The record itself if the user approved it as it is, else its last version that they did approve. */
  lastApproved(record: ServerRecord, user: string): ServerRecord | undefined {
    const approval = this.approvals.get([record.id, user]);
    if (!approval || approval.revision < record.fields.since) return undefined;
    if (approval.digests.at(-1) === record.fields.digest) return record;
    const [earlier] = this.history(record.id, approval.revision);
    return earlier;
  }

  /** The labels of the values that `record` holds and `earlier` did not, as far as they can be read. */
  changedSecrets(record: ServerRecord, earlier: ServerRecord | undefined): string[] {
    if (earlier === record) return [];
    const before = (earlier && this.trySecretsOf(earlier).secrets) ?? {};
    const now = this.trySecretsOf(record).secrets ?? {};
    return Object.keys(now).filter((label) => now[label] !== before[label]);
  }

  wasEverApproved(record: ServerRecord, user: string): boolean {
    return this.approvals.get([record.id, user])?.digests.includes(record.fields.digest) ?? false;
  }

  /** Inside `Store.write`. */
  approve({ id, revision, fields: { digest } }: ServerRecord, user: string): void {
    const earlier = this.approvals.get([id, user])?.digests.filter((other) => other !== digest) ?? [];
    this.approvals.set([id, user], { revision, digests: [...earlier.slice(-REMEMBERED_APPROVALS), digest] });
  }
}

/** Whose secrets they are: the machine's owner, an admin, or the user that the record is pinned to. */
export function ownsSecrets(caller: Caller, record: ServerRecord): boolean {
  return caller.user === OWNER || caller.role === 'admin' || record.user === caller.user;
}

export function mayReveal(caller: Caller, record: ServerRecord): boolean {
  return caller.kind === 'person' && ownsSecrets(caller, record);
}

/** Names the parts that differ, and never their values. */
export function differences(before: ServerFields, after: ServerFields): string[] {
  const parts = ['transport', 'command', 'args', 'env', 'cwd', 'url', 'headers', 'disabled', 'extra'] as const;
  const inEntry = differingKeys(before.template, after.template, [...parts]);
  const inSecrets = inEntry.length === 0 && before.digest !== after.digest ? ['secrets'] : [];
  return [...inEntry, ...inSecrets, ...differingKeys(before, after, ['description', 'metadata'])];
}
