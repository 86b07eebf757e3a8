import { SkillgestureError } from '../../protocol/errors.ts';
import type { ServerView } from '../../protocol/methods/server-registry.ts';
import { SERVER_SCOPES, type ServerEntry, type ServerScope } from '../../protocol/server-entry.ts';
import { type Caller, requireRole } from '../caller.ts';
import type { CallerViewpoint } from '../registry/places.ts';
import { GLOBAL_USER, type Ranked, rank, resolve, serverTier, shelvesOf } from '../registry/precedence.ts';
import type { Switches } from '../registry/switches.ts';
import { mask, reveal } from '../secrets/conceal.ts';
import { ANYONE, GLOBAL, type Shelf } from '../store/records.ts';
import type { Ambient } from './ambient.ts';
import { mayReveal, type ServerRecord, type ServerTable } from './records.ts';

export type RankedServer = Ranked<ServerRecord>;

export interface Selector {
  server_id?: string;
  name?: string;
  scope?: ServerScope;
}

export function scopeOf({ tier }: RankedServer): ServerScope {
  return SERVER_SCOPES[tier - 1] ?? 'global';
}

type ShownEntry = Omit<ServerEntry, 'disabled' | 'origin'>;
const maskedEntries = new WeakMap<ServerEntry, ShownEntry>();

function shown({ disabled: _disabled, origin: _origin, ...entry }: ServerEntry): ShownEntry {
  return entry;
}

function masked(template: ServerEntry): ShownEntry {
  const entry = maskedEntries.get(template) ?? shown(mask(template));
  maskedEntries.set(template, entry);
  return entry;
}

/** The registry as one caller sees it. Ambient records are as they were when it was opened; stored ones are live. */
export class Catalog {
  readonly keyErrorOf: (record: ServerRecord) => string | undefined;

  constructor(
    readonly caller: Caller,
    readonly viewpoint: CallerViewpoint,
    readonly table: ServerTable,
    readonly switches: Switches,
    readonly ambient: Ambient,
  ) {
    this.keyErrorOf = table.keyChecker();
  }

  /** By name, and best first within a name. Not for use inside `Store.write`. */
  all(): readonly RankedServer[] {
    const { table, viewpoint, ambient } = this;
    return table.listings.of({
      viewpoint,
      ambient,
      named: (name) => this.named(name),
      unsorted: () => {
        const stored = this.shelves().flatMap((shelf) => [...table.byName(shelf)].flat());
        return resolve<ServerRecord>([...stored, ...ambient.records.values()], viewpoint, serverTier);
      },
    });
  }

  /** Best first. */
  named(name: string): RankedServer[] {
    const ambient = this.ambient.records.get(name);
    return resolve([...this.stored(name), ...(ambient ? [ambient] : [])], this.viewpoint, serverTier);
  }

  /** With `includeDeleted`, a name that has no stored record alive finds the one deleted last. */
  find({ server_id: id, name, scope }: Selector, includeDeleted = false): RankedServer {
    if (id === undefined && name === undefined)
      throw new SkillgestureError('INVALID_INPUT', 'Give a name or a server_id.');
    const byId =
      id === undefined
        ? undefined
        : (this.table.byId(id) ?? [...this.ambient.records.values()].find((each) => each.id === id));
    const wanted = byId?.name ?? name ?? '';
    const fits = (ranked: RankedServer): boolean =>
      (id === undefined || ranked.record.id === id) && (!scope || scopeOf(ranked) === scope);
    const live = this.named(wanted).filter(fits);
    const candidates = includeDeleted
      ? [...live.filter(({ record }) => !record.ambient), ...this.deleted(wanted).filter(fits), ...live]
      : live;
    if (candidates[0]) return candidates[0];
    const lister = this.caller.kind === 'agent' ? 'mcp_servers_list' : '`skillgesture mcp list`';
    const where = scope ? `in the scope ${scope}` : 'here';
    throw new SkillgestureError(
      'SERVER_NOT_FOUND',
      `There is no MCP server "${id ?? name}" ${where}. ${lister} shows them.`,
    );
  }

  deleted(name: string): RankedServer[] {
    const tombstones = this.stored(name).filter((record) => record.deleted);
    return tombstones
      .sort((a, b) => b.updatedAt - a.updatedAt)
      .flatMap((record) => rank(record, this.viewpoint, serverTier) ?? []);
  }

  /** Where a write to `scope` may find its record. A new one goes to the first. */
  shelvesFor(scope: ServerScope): [Shelf, ...Shelf[]] {
    if (scope === 'global') return [{ workspace: GLOBAL, user: ANYONE }];
    if (scope === 'user') return [{ workspace: GLOBAL_USER, user: this.caller.user }];
    const user = scope === 'local' ? this.caller.user : ANYONE;
    const [first, ...others] = this.viewpoint.places[0].workspaces;
    return [{ workspace: first, user }, ...others.map((workspace) => ({ workspace, user }))];
  }

  requireWritable({ workspace, name, ambient }: Pick<ServerRecord, 'workspace' | 'name' | 'ambient'>): void {
    if (workspace === GLOBAL) requireRole(this.caller, 'admin', 'change a global MCP server');
    if (!ambient) return;
    const message = `"${name}" is read from ${ambient.file} and is not stored. Edit that file, or switch the server off.`;
    throw new SkillgestureError('INVALID_INPUT', message);
  }

  isSwitchedOff(name: string): boolean {
    return this.switches.offIn(name, this.viewpoint.places) !== undefined;
  }

  isEnabled({ name, fields }: ServerRecord): boolean {
    return !fields.template.disabled && !this.isSwitchedOff(name);
  }

  lastApproved(record: ServerRecord): ServerRecord | undefined {
    return this.table.lastApproved(record, this.caller.user);
  }

  view(ranked: RankedServer, revealSecrets = false): ServerView {
    const { record } = ranked;
    const { template, description, metadata } = record.fields;
    const isRevealed = revealSecrets && mayReveal(this.caller, record);
    const { secrets, error } = isRevealed
      ? this.table.trySecretsOf(record)
      : { secrets: undefined, error: this.keyErrorOf(record) };
    const entry = secrets ? shown(reveal({ template, secrets })) : masked(template);
    return {
      id: record.id,
      name: record.name,
      ...entry,
      description,
      metadata,
      tier: scopeOf(ranked),
      source_mode: record.source,
      version: record.version,
      enabled: this.isEnabled(record),
      approved: this.lastApproved(record) === record,
      shadowed_by: ranked.shadowedBy?.id,
      file: record.ambient?.file,
      error,
    };
  }

  viewOf({ id }: Pick<ServerRecord, 'id'>): ServerView {
    return this.view(this.find({ server_id: id }));
  }

  private stored(name: string): ServerRecord[] {
    return this.shelves().flatMap((shelf) => this.table.named(shelf, name));
  }

  /** Workspaces share skills, never servers. */
  private shelves(): Shelf[] {
    const places = this.viewpoint.places.map((place) => ({ ...place, sharedFrom: [] }));
    return [...shelvesOf({ user: this.caller.user, places }), ...this.shelvesFor('user')];
  }
}
