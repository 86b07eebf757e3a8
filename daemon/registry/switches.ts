import { EventEmitter } from 'node:events';
import type { CachedTable } from '../store/cached.ts';
import { GLOBAL } from '../store/records.ts';
import type { Store } from '../store/store.ts';
import type { Place } from './precedence.ts';

/**
 * Where each ref is switched off: in some workspaces, or with `GLOBAL` everywhere. A switch belongs to the ref and
 * not to a record, so it works on ambient records and never uncovers a shadowed one.
 */
export class Switches extends EventEmitter<{ committed: [ref: string] }> {
  private readonly table: CachedTable<string[]>;
  /** Unknown until the first look. Once true it stays so. */
  private isUsed?: boolean;

  constructor(
    private readonly store: Store,
    kind: string,
  ) {
    super();
    this.setMaxListeners(0);
    this.table = store.cachedTable(`${kind}.switches`);
  }

  /** `GLOBAL` or the workspace that has the ref off. Over several places it is on while it is on in one. */
  offIn(ref: string, places: Place[]): string | undefined {
    this.isUsed ??= this.table.stored.getKeysCount() > 0;
    const off = this.isUsed && this.table.get(ref);
    if (!off) return undefined;
    if (off.includes(GLOBAL)) return GLOBAL;
    const found = places.map((place) => place.workspaces.find((workspace) => off.includes(workspace)));
    return found.includes(undefined) ? undefined : found[0];
  }

  /** Inside `Store.write`. */
  set(ref: string, workspaces: string[], enabled: boolean): void {
    const others = (this.table.get(ref) ?? []).filter((workspace) => !workspaces.includes(workspace));
    const off = enabled ? others : [...others, ...workspaces];
    this.isUsed = true;
    this.table.set(ref, off.length > 0 ? off : undefined);
    this.store.afterCommit(() => this.emit('committed', ref));
  }
}

export function describeOff(workspace: string): string {
  return workspace === GLOBAL ? 'switched off everywhere' : `switched off in the workspace ${workspace}`;
}
