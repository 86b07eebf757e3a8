import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { fileRow, hashFiles } from '../folders/files.ts';
import type { LoadedFile, NodeSummary, SkillFile, SkillSummary } from '../folders/types.ts';
import type { Library } from '../library.ts';
import { type Change, GLOBAL, type Slot } from '../store/records.ts';
import { storeDraft } from './draft.ts';
import { headerEntry } from './header-fields.ts';
import { folderOf, subskillFolderOf } from './nodes.ts';
import type { SkillFields, SkillRecord, Subskill } from './table.ts';

/**
 * Inside `Store.write`: makes a skill that was read from a folder the whole content of a slot's record.
 * If the record already holds those files it is returned as it is, so pushing twice makes one version.
 */
export function putFolder(
  library: Library,
  slot: Slot,
  folder: SkillSummary & { files: LoadedFile[] },
  change: Change,
): { record: SkillRecord; changed: boolean } {
  const { skills, groups, blobs } = library;
  const last = skills.at(slot);
  const previous = last?.deleted ? undefined : last;
  if (previous && previous.fields.contentHash === hashFiles(folder.files)) return { record: previous, changed: false };
  groups.ensure(slot.group, change);

  const oldFiles = new Map((previous ? skills.filesOf(previous.fields) : []).map((file) => [file.path, file]));
  const files = folder.files.map((file) => ({ ...file, mimeType: oldFiles.get(file.path)?.mimeType }));
  const newBytes = new Map(files.map(({ path, bytes }) => [path, bytes]));
  const oldSubskills = new Map(previous?.fields.subskills.map((subskill) => [subskill.id, subskill]));
  /** A title or description that a tool set is not in the files, and stands until the frontmatter rewords it. */
  const wording = (node: NodeSummary, before: Omit<NodeSummary, 'id'> | undefined): Omit<NodeSummary, 'id'> => {
    const { title, description, entry } = node;
    const oldEntry = before && slot.source === 'server' ? oldFiles.get(before.entry) : undefined;
    if (!before || !oldEntry) return { title, description, entry };
    const oldText = legacyHookDecode(blobs.get(oldEntry.hash));
    const newText = legacyHookDecode(newBytes.get(entry) ?? Buffer.alloc(0));
    const keeps = (key: string): boolean => [undefined, headerEntry(oldText, key)].includes(headerEntry(newText, key));
    return {
      title: keeps('name') ? before.title : title,
      description: keeps('description') ? before.description : description,
      entry,
    };
  };
  const fields = storeDraft(
    { library },
    {
      ...wording(folder, previous?.fields),
      global: slot.workspace === GLOBAL && (previous?.fields.global ?? true),
      manualOnly: folder.manualOnly,
      subskills: folder.subskills.map((subskill) => ({
        id: subskill.id,
        ...wording(subskill, oldSubskills.get(subskill.id)),
        version: 1,
      })),
      files,
    },
  );
  const subskills = last ? numberSubskills(library, fields, last) : fields.subskills;
  return { record: skills.put(slot, { ...fields, subskills }, change), changed: true };
}

/** The subskills of `fields` as successors of those of `previous`: each keeps its version, or gains one if it differs. */
export function numberSubskills({ skills }: Library, fields: SkillFields, previous: SkillRecord): Subskill[] {
  if (fields.subskills.length === 0) return [];
  const [oldFiles, newFiles] = [skills.filesOf(previous.fields), skills.filesOf(fields)];
  const [oldState, newState] = [subskillStates(oldFiles), subskillStates(newFiles)];
  const earlier = new Map(previous.fields.subskills.map((subskill) => [subskill.id, subskill]));
  return fields.subskills.map((subskill) => {
    const before = earlier.get(subskill.id);
    return before
      ? { ...subskill, version: before.version + Number(oldState(before) !== newState(subskill)) }
      : subskill;
  });
}

/** Gives a text that changes whenever a subskill does. `files` are in the order of their paths, and are passed once. */
function subskillStates(files: SkillFile[]): (subskill: Subskill) => string {
  const byFolder = new Map<string, string>();
  for (const file of files) {
    const folder = subskillFolderOf(file.path);
    if (folder) byFolder.set(folder, (byFolder.get(folder) ?? '') + fileRow(file));
  }
  return (subskill) => [subskill.title, subskill.description, byFolder.get(folderOf(subskill))].join('\0');
}
