import { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { Caller } from '../caller.ts';
import { checkoutWorkspace, type Viewpoint } from '../registry/precedence.ts';
import type { Soon } from '../soon.ts';
import { GLOBAL } from '../store/records.ts';
import { projectSkillFolders, userSkillFolders } from './locations.ts';
import { AmbientRoot, type RootHost } from './root.ts';

/** What was read is kept a while after its last user leaves, so that a run of CLI commands reads it once. */
const KEEP_MS = 60_000;

interface Lease {
  root: AmbientRoot;
  callers: Set<Caller>;
  eviction?: NodeJS.Timeout;
}

interface RootsSeen {
  roots: AmbientRoot[];
  /** The last answer, which spares a call its look at some twenty roots until one stirs or is due. */
  calm?: { stirs: number; until: number; inUse: AmbientRoot[] };
}

/** The skills that lie in the clients' own folders. They are read in place and never stored. */
export class Ambient extends EventEmitter<{ changed: [seenBy: ReadonlySet<Caller>] }> {
  /** Set by the feature that writes stored skills out to folders. */
  isOwnCopy: RootHost['isOwnCopy'] = () => false;
  private readonly leases = new Map<string, Lease>();
  private readonly held = new WeakMap<Caller, Set<string>>();
  private readonly rootsSeen = new WeakMap<Viewpoint, RootsSeen>();
  /** Counts the hints and sweeps of all roots. */
  private stirs = 0;

  constructor(private readonly log: Logger) {
    super();
    this.setMaxListeners(0);
  }

  /** The caller's roots, up to date. An agent's are watched for as long as it stays connected. */
  rootsFor(caller: Caller, viewpoint: Viewpoint): Soon<AmbientRoot[]> {
    const now = Date.now();
    const seen = this.rootsSeen.get(viewpoint);
    if (seen?.calm && seen.calm.stirs === this.stirs && now < seen.calm.until) return seen.calm.inUse;
    // A command looks afresh: its user may have saved a file a moment ago.
    const force = caller.kind === 'person' && !this.held.has(caller);
    const roots = seen?.roots ?? this.leaseAll(caller, viewpoint);
    const pending = roots.flatMap((root) => root.freshen(now, force) ?? []);
    const until = roots.reduce((soonest, root) => Math.min(soonest, root.calmUntil), Number.POSITIVE_INFINITY);
    const calm = pending.length > 0 ? undefined : { stirs: this.stirs, until, inUse: roots.filter(isInUse) };
    this.rootsSeen.set(viewpoint, { roots, calm });
    return calm?.inUse ?? Promise.all(pending).then(() => roots.filter(isInUse));
  }

  roots(): AmbientRoot[] {
    return [...this.leases.values()].map((lease) => lease.root);
  }

  async reload(): Promise<void> {
    await Promise.all(this.roots().map((root) => root.sweep()));
  }

  private leaseAll(caller: Caller, viewpoint: Viewpoint): AmbientRoot[] {
    if (!caller.local) return [];
    const userFolders = userSkillFolders(caller.local.locations);
    const roots = userFolders.map((dir) => this.lease(caller, dir));
    for (const { folder, checkout } of viewpoint.places) {
      if (!folder || !checkout) continue;
      const dirs = projectSkillFolders(folder, checkout).filter((dir) => !userFolders.includes(dir));
      roots.push(...dirs.map((dir) => this.lease(caller, dir, checkout)));
    }
    return [...new Set(roots)];
  }

  private lease(caller: Caller, dir: string, checkout?: string): AmbientRoot {
    const key = `${checkout ?? ''}\0${dir}`;
    let lease = this.leases.get(key);
    if (!lease) {
      const workspace = checkout ? checkoutWorkspace(checkout) : GLOBAL;
      const callers = new Set<Caller>();
      const host: RootHost = {
        changed: () => this.emit('changed', callers),
        stirred: () => void this.stirs++,
        failed: (error) => this.log.warn({ err: error, dir }, 'could not read a skill folder'),
        isOwnCopy: (skillDir) => this.isOwnCopy(skillDir),
      };
      lease = { root: new AmbientRoot(dir, workspace, { checkout }, host), callers };
      this.leases.set(key, lease);
    }
    clearTimeout(lease.eviction);
    lease.callers.add(caller);
    if (caller.kind === 'agent') lease.root.watch();
    if (caller.signal.aborted) this.release(caller, key);
    else this.keysHeldBy(caller).add(key);
    return lease.root;
  }

  private keysHeldBy(caller: Caller): Set<string> {
    const known = this.held.get(caller);
    if (known) return known;
    const keys = new Set<string>();
    this.held.set(caller, keys);
    caller.signal.addEventListener('abort', () => {
      for (const key of keys) this.release(caller, key);
    });
    return keys;
  }

  private release(caller: Caller, key: string): void {
    const lease = this.leases.get(key);
    if (!lease?.callers.delete(caller)) return;
    if (![...lease.callers].some(({ kind }) => kind === 'agent')) lease.root.unwatch();
    if (lease.callers.size === 0) lease.eviction = setTimeout(() => this.leases.delete(key), KEEP_MS).unref();
  }
}

function isInUse(root: AmbientRoot): boolean {
  return root.byName.size > 0 || root.problems.length > 0;
}
