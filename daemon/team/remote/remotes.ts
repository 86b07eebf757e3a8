import { resolve } from 'node:path';
import * as z from 'zod';
import { SkillgestureError } from '../../../protocol/errors.ts';
import { ROLES } from '../../../protocol/method.ts';
import type { RemoteInfo } from '../../../protocol/methods/team.ts';
import type { Args, MethodName, Result } from '../../../protocol/methods.ts';
import { workspaceName } from '../../../protocol/values.ts';
import { type Caller, requireLocal } from '../../caller.ts';
import type { Library } from '../../library.ts';
import { Vault } from '../../secrets/vault.ts';
import { parseServerUrl } from '../addresses.ts';
import { isWrite } from '../audit.ts';
import { readPem } from '../pem.ts';
import type { StoredRemote, TeamTable } from '../table.ts';
import { exchange } from './client.ts';
import { workspaceAt } from './standpoint.ts';

const identity = z.object({
  user: z.string(),
  role: z.enum(ROLES),
  workspaces: z.array(workspaceName),
  libraryId: z.uuid().optional(),
});

/** The team servers that this home knows, and the calls to them. */
export class Remotes {
  private readonly vault: Vault;

  constructor(
    private readonly library: Library,
    private readonly table: TeamTable,
  ) {
    this.vault = new Vault(library.home);
  }

  async add(caller: Caller, { name, token, caFile, ...args }: Args<'remote.add'>): Promise<RemoteInfo> {
    const url = parseServerUrl(args.url, 'url');
    const earlier = this.table.get('remote', name);
    if (earlier && earlier.url !== url) {
      const message = `The remote ${name} is ${earlier.url}. Choose another name, or remove that one first.`;
      throw new SkillgestureError('INVALID_INPUT', message);
    }
    if (!earlier && this.table.get('formerRemote', name) !== url) this.refuseIfWatched(name);
    const ca = caFile ? readPem(resolve(requireLocal(caller, 'A file').folder, caFile), 'CERTIFICATE') : earlier?.ca;
    const answer = await exchange({ name, url, token, ca }, { path: '/v1/me', changes: false, signal: caller.signal });
    const { data } = identity.safeParse(answer);
    if (!data) throw new SkillgestureError('REMOTE_UNREACHABLE', `${url} is not a Skillgesture server.`);
    const remote = { name, url, ...data, ca, sealedToken: this.vault.seal(token) };
    await this.library.store.write(() => this.table.set('remote', name, remote));
    return describe(remote);
  }

  list(): Result<'remote.list'> {
    return { remotes: this.table.all('remote').map(({ value }) => describe(value)) };
  }

  remove(name: string): Promise<RemoteInfo> {
    return this.library.store.write(() => {
      const remote = this.require(name);
      this.table.set('remote', name, undefined);
      this.table.set('formerRemote', name, remote.url);
      return describe(remote);
    });
  }

  call(name: string, caller: Caller, method: MethodName, params: unknown): Promise<object> {
    const remote = this.require(name);
    const { url, ca, sealedToken } = remote;
    const workspace = workspaceAt(remote, this.library, caller);
    const query = workspace === undefined ? '' : `?workspace_id=${encodeURIComponent(workspace)}`;
    return exchange(
      { name, url, ca, token: this.vault.open(sealedToken) },
      {
        path: `/v1/call/${method}${query}`,
        body: (params ?? {}) as object,
        changes: isWrite(method),
        signal: caller.signal,
      },
    );
  }

  /** Watches follow the name, and would send their folders and keys to the other server unasked. */
  private refuseIfWatched(name: string): void {
    for (const kind of ['skills', 'mcp']) {
      for (const { value } of this.library.store
        .table<{ path: string; caller: Caller }>(`watches.${kind}`)
        .getRange()) {
        if (value.caller.remote?.normalize('NFC') !== name) continue;
        const message = `${value.path} is still watched for another server that was called ${name}. Choose another name, or run \`skillgesture ${kind} unwatch\` on it first.`;
        throw new SkillgestureError('INVALID_INPUT', message);
      }
    }
  }

  private require(name: string): StoredRemote {
    const remote = this.table.get('remote', name.normalize('NFC'));
    if (remote) return remote;
    throw unknownRemote(name);
  }
}

export function unknownRemote(name: string): SkillgestureError {
  return new SkillgestureError('NOT_FOUND', `There is no remote "${name}". \`skillgesture remote list\` shows them.`);
}

function describe({ name, url, libraryId, user, role, workspaces }: StoredRemote): RemoteInfo {
  return { name, url, libraryId, user, role, workspaces };
}
