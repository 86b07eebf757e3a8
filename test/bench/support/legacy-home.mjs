import { join } from 'node:path';
import { writeFile } from './library.mjs';
import { suiteFolder } from './scratch.mjs';

export const LEGACY_GROUP = 'legacy';
const NOTES = 'Notes.\n';
const TIME = '2026-01-01T00:00:00.000Z';

/**
 * The library's skills as the original Skillgesture stored them. One in ten has an earlier version and a resource,
 * and for each hundred there is a session and an associated folder.
 */
export function writeLegacyHome(library) {
  const root = suiteFolder('legacy');
  const writeJson = (name, fields) =>
    writeFile(join(root, name), JSON.stringify({ schemaVersion: 1, ...fields }, null, 2));
  const store = (path, content) => {
    writeFile(join(root, path), content);
    return path;
  };

  const skills = Array.from({ length: library.size }, (_, index) => {
    const { name, description, text } = library.skillAt(index);
    const versions = `skills/${LEGACY_GROUP}/${name}/versions`;
    const version = index % 10 === 0 ? 2 : 1;
    const resources = [];
    if (version > 1) {
      store(`${versions}/1/SKILL.md`, `${text()}\nA draft.\n`);
      const storagePath = store(`${versions}/2/resources/notes.md`, NOTES);
      resources.push({
        path: 'notes.md',
        storagePath,
        mimeType: 'text/markdown',
        encoding: 'utf8',
        size: NOTES.length,
      });
    }
    const markdownPath = store(`${versions}/${version}/SKILL.md`, text());
    return {
      id: name,
      name,
      description,
      enabled: true,
      global: true,
      version,
      markdownPath,
      resources,
      subskills: [],
    };
  });
  const group = { id: LEGACY_GROUP, name: 'Legacy', description: '', enabled: true, version: 1, skills };
  writeJson('catalog.json', { revision: 2 * library.size, groups: [group] });

  const folders = Array.from({ length: Math.floor(library.size / 100) }, (_, index) => join(root, `project-${index}`));
  for (const [index, folder] of folders.entries()) {
    const sessionId = `00000000-0000-4000-8000-${`${index}`.padStart(12, '0')}`;
    const session = { sessionId, label: 'bench', version: 1, folders: [folder], createdAt: TIME, updatedAt: TIME };
    writeJson(`sessions/${sessionId}.json`, session);
  }
  const associated = folders.map((folder, index) => [folder, [`${LEGACY_GROUP}/${skills[index].id}`]]);
  writeJson('associations.json', { revision: folders.length, folders: Object.fromEntries(associated) });
  return { root, sessions: folders.length, associations: folders.length };
}
