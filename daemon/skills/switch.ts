import type { SkillScope } from '../../protocol/hello.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { changeBy, requireRole } from '../caller.ts';
import { refOf } from '../registry/precedence.ts';
import { checkVersion } from '../registry/versions.ts';
import { GLOBAL } from '../store/records.ts';
import { addressOf, nodeRef, requireManaged, requireSubskill } from './lookup.ts';
import type { SkillView } from './view.ts';

/** Inside `Store.write`. With no scope it means everywhere, or for a caller who may not do that, their workspace. */
export function switchRef(view: SkillView, ref: string, enabled: boolean, scope: SkillScope | undefined): void {
  const everywhere = scope ? scope === 'global' : view.caller.role === 'admin';
  if (everywhere) requireRole(view.caller, 'admin', 'switch a skill everywhere');
  const own = view.viewpoint.places.flatMap((place) => (enabled ? place.workspaces : [place.workspaces[0]]));
  view.library.skillSwitches.set(ref, everywhere ? [GLOBAL, ...(enabled ? own : [])] : own, enabled);
}

export async function setSkillEnabled(
  view: SkillView,
  args: Args<'node.setEnabled'>,
): Promise<Result<'node.setEnabled'>> {
  const { store, skills } = view.library;
  const address = addressOf(view, args.ref);
  const { subskillId } = address;
  const { seen, version } = await store.write(() => {
    const seen = requireManaged(view, address);
    const { record } = seen;
    const subskill = subskillId ? requireSubskill(record, subskillId) : undefined;
    const ref = subskill ? `${refOf(record)}/${subskill.id}` : refOf(record);
    const { version } = subskill ?? record;
    checkVersion(ref, args.expectedVersion, version);
    switchRef(view, ref, args.enabled, args.scope);
    // A switch counts as a change of the node, unless the node is not the caller's to change.
    const isTheirs = record.workspace === GLOBAL ? view.caller.role === 'admin' : seen.tier < 3;
    if (record.fields.dir || !isTheirs) {
      store.advance('catalogRevision');
      return { seen, version };
    }
    const subskills = record.fields.subskills.map((other) =>
      other === subskill ? { ...other, version: version + 1 } : other,
    );
    const action = `${args.enabled ? 'enable' : 'disable'}${subskill ? ` subskill ${subskill.id}` : ''}`;
    const state = { version: subskill ? record.version : version + 1 };
    skills.put(record, { ...record.fields, subskills }, changeBy(view.caller, action), state);
    return { seen, version: version + 1 };
  });
  const stillOff = args.enabled ? view.offReason(seen, subskillId) : undefined;
  return {
    kind: subskillId ? 'subskill' : 'skill',
    ref: nodeRef(seen.record, subskillId),
    enabled: args.enabled,
    version,
    catalogRevision: store.counter('catalogRevision'),
    note: stillOff && `It is still ${stillOff}.`,
  };
}
