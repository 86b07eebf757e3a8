import type { LegacyImport } from '../../protocol/methods/legacy.ts';
import { OWNER } from '../caller.ts';
import type { Library } from '../library.ts';
import { pathKey } from '../registry/checkout.ts';
import { distinctSorted } from '../registry/sessions.ts';
import { type Draft, storeDraft } from '../skills/draft.ts';
import { groupSlot } from '../skills/groups.ts';
import { ANYONE, type Change, GLOBAL, type Slot } from '../store/records.ts';
import { type LegacyHome, type LegacySkill, readLegacyHome } from './read-home.ts';

const IMPORT: Change = { action: 'import', by: OWNER, via: 'import-legacy' };

/** One transaction, so a fault anywhere imports nothing. What the library already has under a name stays as it is. */
export function importLegacyHome(
  library: Library,
  root: string,
  alsoInTransaction?: () => void,
): Promise<LegacyImport> {
  const { store, groups, skills, places } = library;
  const home = readLegacyHome(root);
  return places.write(() => {
    const report: LegacyImport = { source: root, groups: 0, skills: 0, sessions: 0, associations: 0, kept: [] };
    const revisionBefore = store.counter('catalogRevision');
    for (const { id, name, description, enabled, version, skills: members } of home.catalog.groups) {
      if (!groups.find(id)?.version) {
        groups.put(
          groupSlot(id),
          { title: name, description, enabled },
          IMPORT,
          groups.at(groupSlot(id)) ? {} : { version },
        );
        report.groups++;
      }
      for (const skill of members) {
        const slot: Slot = { workspace: GLOBAL, user: ANYONE, group: id, name: skill.id, source: 'server' };
        // A skill that was deleted since an earlier import stays deleted.
        if (skills.named(slot, skill.id).some((record) => record.group === id)) report.kept.push(`${id}/${skill.id}`);
        else {
          importSkill(library, home, slot, skill);
          report.skills++;
        }
      }
    }
    for (const session of home.sessions.filter(({ sessionId }) => !places.sessions.doesExist(sessionId))) {
      places.sessions.putSync(session.sessionId, session);
      report.sessions++;
    }
    for (const [folder, refs] of Object.entries(home.associations.folders)) {
      const before = places.associations.get(pathKey(folder));
      const merged = distinctSorted([...(before?.skills ?? []), ...refs]);
      if (merged.length === (before?.skills.length ?? 0)) continue;
      places.associations.putSync(pathKey(folder), { ...before, folder, skills: merged });
      report.associations++;
    }
    // Agents may hold the original's revisions, so a new library continues from them.
    if (revisionBefore === 0) store.advance('catalogRevision', home.catalog.revision);
    const next = store.counter('associationsRevision') + Math.sign(report.associations);
    store.advance('associationsRevision', Math.max(next, home.associations.revision));
    alsoInTransaction?.();
    return report;
  });
}

function importSkill(library: Library, home: LegacyHome, slot: Slot, skill: LegacySkill): void {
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
  for (const { version, file } of home.earlierMarkdown(skill)) {
    const files = draft.files.map((current) => (current.path === file.path ? file : current));
    library.skills.put(
      slot,
      storeDraft({ library }, { ...draft, files }),
      { ...IMPORT, action: 'import of older markdown' },
      { version },
    );
  }
  library.skills.put(slot, storeDraft({ library }, draft), IMPORT, { version: skill.version });
  if (!skill.enabled) library.skillSwitches.set(ref, [GLOBAL], false);
  for (const { id, enabled } of skill.subskills)
    if (!enabled) library.skillSwitches.set(`${ref}/${id}`, [GLOBAL], false);
}
