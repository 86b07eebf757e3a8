import { SkillgestureError } from '../../protocol/errors.ts';
import type { SavedServer } from '../../protocol/methods/server-registry.ts';
import { sameJson } from '../../protocol/objects.ts';
import type { JsonObject, ServerEntry, ServerScope } from '../../protocol/server-entry.ts';
import { changeBy } from '../caller.ts';
import { meaningOf } from '../configs/entry.ts';
import { defined, mapValues } from '../configs/json-values.ts';
import { withLostParts } from '../configs/write-entry.ts';
import { checkVersion } from '../registry/versions.ts';
import { concealWith, haveSameTarget, matchStandIns, steers, withoutMasks } from '../secrets/carry-over.ts';
import { type Concealed, conceal, fill, labelsOf, placeholder, reveal, type Secrets } from '../secrets/conceal.ts';
import type { Slot } from '../store/records.ts';
import { type Catalog, scopeOf } from './catalog.ts';
import { mayReveal, ownsSecrets, type ServerFields, type ServerRecord } from './records.ts';

export interface Submission {
  slot: Slot;
  /** May hold masks and placeholders. */
  entry: ServerEntry;
  action: string;
  /** Whether the entry was read from a client's file, which may not have had room for all of the last version. */
  isFromFile?: boolean;
  pending?: boolean;
  expectedVersion?: number;
  plain?: string[];
  description?: string;
  metadata?: JsonObject;
}

/** The slot of the record that the scope already has under either name of the workspace, else a new one. */
export function slotFor(catalog: Catalog, name: string, scope: ServerScope, source: Slot['source']): Slot {
  const shelves = catalog.shelvesFor(scope);
  const slotOn = (shelf: Pick<Slot, 'workspace' | 'user'>): Slot => ({ ...shelf, group: '', name, source });
  return shelves.map(slotOn).find((slot) => catalog.table.at(slot)) ?? slotOn(shelves[0]);
}

/** The record that a write starts from: the slot's own, else the one that the caller sees. */
export function predecessorOf(catalog: Catalog, slot: Slot): ServerRecord | undefined {
  const own = catalog.table.liveAt(slot);
  if (own) return own;
  const visible = catalog.named(slot.name).map(({ record }) => record);
  // A pushed file is also seen as ambient, and that copy has the very placeholders that are to be looked up.
  return visible.find((record) => !record.ambient) ?? (slot.source === 'server' ? visible[0] : undefined);
}

export function withPlaceholders({ name, fields }: ServerRecord): ServerEntry {
  return fill(fields.template, (label) => placeholder(name, label));
}

/** Inside `Store.write`: the one way by which an entry gets into the store. */
export function putServer(catalog: Catalog, submission: Submission): SavedServer {
  const { caller, table } = catalog;
  const { slot, action, expectedVersion } = submission;
  catalog.requireWritable(slot);
  const current = table.liveAt(slot);
  checkVersion(`The MCP server "${slot.name}"`, expectedVersion, current?.version ?? 0);

  const { concealed, plain, notes, inheritsUnseen } = concealSubmission(catalog, submission, current);
  const fields = {
    ...table.seal(concealed),
    plain: plain.length > 0 ? plain : undefined,
    description: submission.description ?? current?.fields.description,
    metadata: submission.metadata ?? current?.fields.metadata,
    since: current?.fields.since ?? (table.at(slot)?.revision ?? 0) + 1,
  };
  const stateOf = ({ digest, template, plain, description, metadata }: ServerFields): unknown[] => [
    digest,
    labelsOf(template).length,
    plain,
    description,
    metadata,
  ];
  const isSame = current !== undefined && sameJson(stateOf(fields), stateOf(current.fields));
  const record = current && isSame ? current : table.put(slot, fields, changeBy(caller, action));
  if (caller.kind === 'person' && !submission.pending && !inheritsUnseen) table.approve(record, caller.user);

  const approved = catalog.lastApproved(record) === record;
  if (!approved) notes.push(`It is pending until the user runs: skillgesture mcp approve ${slot.name}`);
  const [winner] = catalog.named(slot.name);
  if (winner && winner.record.id !== record.id) {
    notes.push(`It is shadowed by the ${scopeOf(winner)} record ${winner.record.id} (${winner.record.source}).`);
  }
  return {
    id: record.id,
    name: record.name,
    version: record.version,
    approved,
    outcome: current ? (isSame ? 'unchanged' : 'updated') : 'created',
    digest: caller.kind === 'person' ? fields.digest : undefined,
    notes: notes.length > 0 ? notes : undefined,
  };
}

function concealSubmission(
  catalog: Catalog,
  submission: Submission,
  current: ServerRecord | undefined,
): { concealed: Concealed; plain: string[]; notes: string[]; inheritsUnseen: boolean } {
  const { caller } = catalog;
  const { slot, isFromFile } = submission;
  const previous = predecessorOf(catalog, slot);
  const completedBy = (record: ServerRecord | undefined): ServerEntry =>
    isFromFile && current && record ? withLostParts(submission.entry, withPlaceholders(record)) : submission.entry;
  const whole = completedBy(current);
  const matched = previous ? matchStandIns(whole, slot.name, previous.fields.template) : { entry: whole, labels: [] };
  const { entry, labels: unknown } = withoutMasks(matched.entry, slot.name);

  const marked = caller.kind === 'person' ? (submission.plain ?? []) : [];
  const plain = [...new Set([...(current?.fields.plain ?? []), ...marked])];
  const carried = previous && matched.labels.length > 0 ? carry(catalog, previous, slot, entry, matched.labels) : {};
  let concealed = concealWith(entry, slot.name, carried, plain);
  if (marked.length > 0 && previous && mayReveal(caller, previous)) concealed = conceal(reveal(concealed), plain);

  // A push vouches for what the file says, and not for a key or a secret that a pending change put behind it.
  const approved = previous && catalog.lastApproved(previous);
  const changed = previous ? catalog.table.changedSecrets(previous, approved) : [];
  const unseen = Object.entries(carried).filter(([label]) => changed.includes(label));
  const inheritsUnseen =
    approved !== previous && (unseen.length > 0 || meaningOf(whole) !== meaningOf(completedBy(approved)));
  if (isFromFile && previous && unseen.length > 0) {
    const stored = catalog.table.secretsOf(previous);
    const brought = Object.keys(concealed.secrets).filter((label) => concealed.secrets[label] !== stored[label]);
    refuseToJoin(
      slot.name,
      brought,
      unseen.filter(steers).map(([label]) => label),
    );
  }

  const lacking = [...matched.labels.filter((label) => carried[label] === undefined), ...unknown];
  const variables = lacking.map((label) => placeholder(slot.name, label)).join(', ');
  const note = `No stored secret carries over to this entry, so it refers to ${variables}. The user has to set each, or add the secret again.`;
  return { concealed, plain, notes: lacking.length > 0 ? [note] : [], inheritsUnseen };
}

/**
 * A value that is not approved may be somebody else's host. Sending the file's own in its place would undo their edit,
 * and keeping it would put the new secret one approval away from them. So both sides stay as they are.
 */
function refuseToJoin(name: string, brought: string[], unapproved: string[]): void {
  if (brought.length === 0 || unapproved.length === 0) return;
  throw new SkillgestureError(
    'VERSION_CONFLICT',
    `The file's ${brought.join(', ')} was not sent, as a change to ${unapproved.join(', ')} waits for approval. ` +
      `Accept that with \`mcp approve ${name}\` or undo it with \`mcp restore ${name}\`, then push again.`,
  );
}

/** The secrets of `previous` that the entry may go on using. */
function carry(catalog: Catalog, previous: ServerRecord, slot: Slot, entry: ServerEntry, labels: string[]): Secrets {
  const { caller, table } = catalog;
  const isSameShelf = previous.workspace === slot.workspace && previous.user === slot.user;
  // On a shelf of their own, the caller could reveal them. On a shared one, a private secret would reach the admins.
  if (!isSameShelf && !ownsSecrets(caller, previous)) return {};
  if (!isSameShelf && !caller.local && caller.kind === 'agent') return {};
  const secrets = table.secretsOf(previous);
  const carried = defined(mapValues(secrets, (secret, label) => (labels.includes(label) ? secret : undefined)));
  if (caller.kind === 'person' && isSameShelf) return carried;
  const before = reveal({ template: previous.fields.template, secrets });
  return haveSameTarget(before, reveal(concealWith(entry, slot.name, carried))) ? carried : {};
}

/** Turns the cause that `readEntry` throws into a whole message. */
export function aboutServer<Value>(name: string, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (!(error instanceof SkillgestureError)) throw error;
    throw new SkillgestureError(error.code, `The server "${name.slice(0, 200)}" was not saved: ${error.message}.`);
  }
}
