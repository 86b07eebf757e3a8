import { EventEmitter } from 'node:events';
import { dirname, join, relative } from 'node:path';
import type { Database } from 'lmdb';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { Association, Session } from '../../protocol/methods/sessions.ts';
import { type Caller, requireLocal } from '../caller.ts';
import type { Shelf } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import { type Checkout, derivedWorkspaces, findCheckout, pathKey } from './checkout.ts';
import { type Place, shelvesOf, type Viewpoint } from './precedence.ts';

/** How long a connection may go on using what git's files said, as when a remote is added under a running agent. */
const CHECKOUT_TRUST_MS = 2000;
/** The workspace of a session that has no folders. */
const NOWHERE = 'no-folder';

export interface CallerViewpoint extends Viewpoint {
  places: [Place, ...Place[]];
  session?: Session;
  shelves: Shelf[];
  /** Equal for two viewpoints that see the same stored records. */
  key: string;
}

/** Works out where a caller stands, from sessions, workspace links, shares and associations. */
export class Places extends EventEmitter<{ committed: [] }> {
  readonly sessions: Database<Session, string>;
  /** By `pathKey` of the folder. */
  readonly associations: Database<Association, string>;
  /** By `pathKey` of the repository. */
  readonly links: Database<{ folder: string; workspace: string }, string>;
  /** For each workspace, those whose skills it may read. */
  readonly shares: Database<string[], string>;
  private remembered = new WeakMap<Caller, { sessionId?: string; viewpoint: CallerViewpoint; until: number }>();

  constructor(private readonly store: Store) {
    super();
    this.setMaxListeners(0);
    this.sessions = store.table('sessions');
    this.associations = store.table('associations');
    this.links = store.table('workspace.links');
    this.shares = store.table('workspace.shares');
  }

  /** Every change to associations, links and shares goes through here, so that no connection keeps a stale viewpoint. */
  write<Outcome>(change: () => Outcome): Promise<Outcome> {
    return this.store.write(() => {
      this.store.afterCommit(() => {
        this.forget();
        this.emit('committed');
      });
      return change();
    });
  }

  /** A session changes nothing for calls that do not name it, so nobody is told. */
  writeSessions<Outcome>(change: () => Outcome): Promise<Outcome> {
    return this.store.write(change).finally(() => this.forget());
  }

  forget(): void {
    this.remembered = new WeakMap();
  }

  session(sessionId: string): Session {
    const session = this.sessions.get(sessionId);
    if (session) return session;
    const message = `There is no session ${sessionId}. Leave sessionId out, or make one with session.open.`;
    throw new SkillgestureError('SESSION_NOT_FOUND', message);
  }

  /** From the session's folders, else from the caller's own. */
  viewpoint(caller: Caller, sessionId?: string): CallerViewpoint {
    const last = this.remembered.get(caller);
    const now = Date.now();
    if (last && last.sessionId === sessionId && now < last.until) return last.viewpoint;
    if (sessionId) requireLocal(caller, 'A session');
    const session = sessionId ? this.session(sessionId) : undefined;
    const folders = session?.folders ?? [caller.local?.folder];
    const [first, ...others] = folders.map((folder) => this.place(folder, caller.workspace));
    const places: [Place, ...Place[]] = [first ?? this.place(undefined, caller.workspace), ...others];
    const seen = places.map((place) => [place.workspaces, place.sharedFrom, [...place.associated]]);
    const viewpoint = {
      user: caller.user,
      places,
      session,
      shelves: shelvesOf({ user: caller.user, places }),
      key: JSON.stringify([caller.user, seen]),
    };
    this.remembered.set(caller, { sessionId, viewpoint, until: now + CHECKOUT_TRUST_MS });
    return viewpoint;
  }

  private place(folder: string | undefined, named: string | undefined): Place {
    const checkout = folder === undefined ? undefined : findCheckout(folder);
    const workspaces = this.workspacesOf(checkout, named);
    return {
      folder,
      checkout: checkout?.root,
      workspaces,
      sharedFrom: workspaces.flatMap((workspace) => this.shares.get(workspace) ?? []),
      associated: new Set(folder && checkout ? this.associatedWith(folder, checkout) : []),
    };
  }

  private workspacesOf(checkout: Checkout | undefined, named: string | undefined): Place['workspaces'] {
    if (named !== undefined || !checkout) return [named ?? NOWHERE];
    const linked = this.links.get(pathKey(checkout.repository));
    return linked ? [linked.workspace] : derivedWorkspaces(checkout);
  }

  private associatedWith(folder: string, { root, repository }: Checkout): string[] {
    const refs = [...(this.associations.get(pathKey(folder))?.skills ?? [])];
    const inMainTree = join(repository, relative(root, folder));
    for (const start of new Set([folder, inMainTree])) {
      for (let above = start, below = ''; above !== below; below = above, above = dirname(above)) {
        refs.push(...(this.associations.get(pathKey(above))?.recursive ?? []));
      }
    }
    return refs;
  }
}
