import type { RemoteInfo } from '../../../protocol/methods/team.ts';
import type { Caller } from '../../caller.ts';
import type { Library } from '../../library.ts';
import { TeamTable } from '../table.ts';

/** What links are remembered under. A new library at the old URL lacks the records, and has not deleted them. */
export function registryIdOf({ url, libraryId, user }: RemoteInfo): string {
  return JSON.stringify([url, libraryId, user]);
}

/** The workspace that the caller named, else their folder's if the token has it, else the token's first. */
export function workspaceAt({ workspaces }: RemoteInfo, { places }: Library, caller: Caller): string | undefined {
  if (caller.workspace !== undefined) return caller.workspace;
  const here = places.viewpoint(caller).places[0].workspaces;
  return here.find((candidate) => workspaces.includes(candidate)) ?? workspaces[0];
}

/** Equal for two callers who see the same records of a team server. A remote's name can come to mean others. */
export function remoteStandpoint(library: Library, caller: Caller): string | undefined {
  const remote = caller.remote && new TeamTable(library.store).get('remote', caller.remote.normalize('NFC'));
  return remote ? registryIdOf(remote) + workspaceAt(remote, library, caller) : caller.remote;
}
