import type { Database } from 'lmdb';
import type { Identity, RemoteInfo } from '../../protocol/methods/team.ts';
import { KEY_END, type Store } from '../store/store.ts';

export interface HttpSettings {
  host: string;
  port: number;
  /** Absolute paths. The files are read again at each reload. */
  tls?: { cert: string; key: string };
  /** The public URL of the proxy that ends TLS. */
  proxy?: string;
  allowHosts: string[];
  rateLimit: number;
  timeoutSeconds: number;
}

export interface StoredToken extends Identity {
  id: string;
  createdAt: number;
  expiresAt?: number;
  revokedAt?: number;
}

export interface StoredRemote extends RemoteInfo {
  sealedToken: string;
  /** PEM certificates to trust instead of the usual authorities. */
  ca?: string;
}

interface Kinds {
  /** Under the empty key. */
  http: HttpSettings;
  /** By the hash of the token. */
  token: StoredToken;
  remote: StoredRemote;
  /** By the name of a remote that was removed: its URL. */
  formerRemote: string;
  /** Under the empty key. Random, and made with the first token. */
  libraryId: string;
}

/** One table for all the kinds, so that a home without a team opens no more than that. */
export class TeamTable {
  private readonly table: Database<unknown, [keyof Kinds, string]>;

  constructor(readonly store: Store) {
    this.table = store.table('team');
  }

  get<Kind extends keyof Kinds>(kind: Kind, key = ''): Kinds[Kind] | undefined {
    return this.table.get([kind, key]) as Kinds[Kind] | undefined;
  }

  all<Kind extends keyof Kinds>(kind: Kind): { key: string; value: Kinds[Kind] }[] {
    const range = this.table.getRange({ start: [kind], end: [kind, KEY_END] });
    return [...range].map(({ key, value }) => ({ key: key[1], value: value as Kinds[Kind] }));
  }

  /** Inside `Store.write`. No value removes the key. */
  set<Kind extends keyof Kinds>(kind: Kind, key: string, value: Kinds[Kind] | undefined): void {
    if (value) this.table.putSync([kind, key], value);
    else this.table.removeSync([kind, key]);
  }
}
