import type { LegacyImport } from '../../protocol/methods/legacy.ts';
import type { Session } from '../../protocol/methods/sessions.ts';
import { OWNER } from '../caller.ts';
import { checkSkillFiles } from '../folders/files.ts';
import { pace } from '../folders/pace.ts';
import type { Library } from '../library.ts';
import { pathKey } from '../registry/checkout.ts';
import { distinctSorted } from '../registry/sessions.ts';
import { type Draft, storeDraft } from '../skills/draft.ts';
import { groupSlot } from '../skills/groups.ts';
import { ANYONE, type Change, GLOBAL, type Slot } from '../store/records.ts';
import { type LegacyGroup, type LegacyHome, type LegacySkill, readLegacyHome } from './read-home.ts';

const IMPORT: Change = { action: 'import', by: OWNER, via: 'import-legacy' };

export interface Step {
  bytes: number;
  /** Inside `Store.write`. What the library has under a name by then stays as it is. */
  write(): void;
}

export interface Plan {
  steps: Step[];
  /** The original's catalog revision. */
  revision: number;
  /** Filled in as the steps are written. */
  report: LegacyImport;
}

interface Target {
  library: Library;
  report: LegacyImport;
}

/** Reads and checks every file that the steps will store, so that a damaged one is met before anything is written. */
export async function planImport(library: Library, root: string): Promise<Plan> {
  const home = await readLegacyHome(root);
  const report: LegacyImport = { source: root, groups: 0, skills: 0, sessions: 0, associations: 0, kept: [] };
  const target = { library, report };
  const steps: Step[] = [];
  for (const group of home.catalog.groups) {
    steps.push({ bytes: 0, write: () => importGroup(target, group) });
    for (const skill of group.skills) {
      await pace();
      const slot: Slot = { workspace: GLOBAL, user: ANYONE, group: group.id, name: skill.id, source: 'server' };
      if (!keepsOwn(target, slot)) steps.push(skillStep(target, home, slot, skill));
    }
  }
  for (const session of home.sessions) steps.push({ bytes: 0, write: () => importSession(target, session) });
  steps.push({ bytes: 0, write: () => importAssociations(target, home.associations) });
  return { steps, revision: home.catalog.revision, report };
}

function importGroup({ library: { groups }, report }: Target, group: LegacyGroup): void {
  const { id, name, description, enabled, version } = group;
  if (groups.find(id)?.version) return;
  groups.put(groupSlot(id), { title: name, description, enabled }, IMPORT, groups.at(groupSlot(id)) ? {} : { version });
  report.groups++;
}

/** Reports the skill as kept if the library has it. One that was deleted since an earlier import stays deleted. */
function keepsOwn({ library, report }: Target, slot: Slot): boolean {
  const isKnown = library.skills.named(slot, slot.name).some((record) => record.group === slot.group);
  if (isKnown) report.kept.push(`${slot.group}/${slot.name}`);
  return isKnown;
}

function skillStep(target: Target, home: LegacyHome, slot: Slot, skill: LegacySkill): Step {
  const { library, report } = target;
  const ref = `${slot.group}/${slot.name}`;
  const draft: Draft = {
    title: skill.name,
    description: skill.description,
    entry: 'SKILL.md',
    global: skill.global,
    manualOnly: false,
    subskills: skill.subskills.map(({ id, name, description, version }) => ({
      id,
      title: name,
      description,
      entry: `subskills/${id}/SKILL.md`,
      version,
    })),
    files: home.filesOf(skill),
  };
  const earlier = home.earlierMarkdown(skill).map(({ version, file }) => {
    const files = draft.files.map((current) => (current.path === file.path ? file : current));
    checkSkillFiles(files);
    return { version, files };
  });
  return {
    bytes: [draft, ...earlier].flatMap(({ files }) => files).reduce((sum, { size }) => sum + size, 0),
    write() {
      if (keepsOwn(target, slot)) return;
      for (const { version, files } of earlier) {
        const change = { ...IMPORT, action: 'import of older markdown' };
        library.skills.put(slot, storeDraft({ library }, { ...draft, files }), change, { version });
      }
      library.skills.put(slot, storeDraft({ library }, draft), IMPORT, { version: skill.version });
      if (!skill.enabled) library.skillSwitches.set(ref, [GLOBAL], false);
      for (const { id, enabled } of skill.subskills)
        if (!enabled) library.skillSwitches.set(`${ref}/${id}`, [GLOBAL], false);
      report.skills++;
    },
  };
}

function importSession({ library: { places }, report }: Target, session: Session): void {
  if (places.sessions.doesExist(session.sessionId)) return;
  places.sessions.putSync(session.sessionId, session);
  report.sessions++;
}

function importAssociations({ library, report }: Target, { folders, revision }: LegacyHome['associations']): void {
  const { store, places } = library;
  for (const [folder, refs] of Object.entries(folders)) {
    const before = places.associations.get(pathKey(folder));
    const merged = distinctSorted([...(before?.skills ?? []), ...refs]);
    if (merged.length === (before?.skills.length ?? 0)) continue;
    places.associations.putSync(pathKey(folder), { ...before, folder, skills: merged });
    report.associations++;
  }
  const next = store.counter('associationsRevision') + Math.sign(report.associations);
  store.advance('associationsRevision', Math.max(next, revision));
}
