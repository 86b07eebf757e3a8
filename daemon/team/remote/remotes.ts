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

const identity = z.object({ user: z.string(), role: z.enum(ROLES), workspaces: z.array(workspaceName) });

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
    // Watches follow the name, and would send their folders to the other server.
    if (earlier && earlier.url !== url) {
      const message = `The remote ${name} is ${earlier.url}. Choose another name, or remove that one first.`;
      throw new SkillgestureError('INVALID_INPUT', message);
    }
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
      return describe(remote);
    });
  }

  /** In the workspace that the caller named, else in their folder's if the token has it, else in the token's first. */
  call(name: string, caller: Caller, method: MethodName, params: unknown): Promise<object> {
    const { url, ca, sealedToken, workspaces } = this.require(name);
    const here = this.library.places.viewpoint(caller).places[0].workspaces;
    const workspace = caller.workspace ?? here.find((candidate) => workspaces.includes(candidate));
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

  private require(name: string): StoredRemote {
    const remote = this.table.get('remote', name.normalize('NFC'));
    if (remote) return remote;
    throw unknownRemote(name);
  }
}

export function unknownRemote(name: string): SkillgestureError {
  return new SkillgestureError('NOT_FOUND', `There is no remote "${name}". \`skillgesture remote list\` shows them.`);
}

function describe({ name, url, user, role, workspaces }: StoredRemote): RemoteInfo {
  return { name, url, user, role, workspaces };
}
