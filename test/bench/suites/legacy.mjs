import assert from 'node:assert/strict';
import { copyFolder } from '../baselines/index.mjs';
import { Home } from '../support/home.mjs';
import { LEGACY_GROUP, writeLegacyHome } from '../support/legacy-home.mjs';
import { slowestDuring } from '../support/measure.mjs';
import { run } from '../support/scratch.mjs';
import { linear } from '../support/targets.mjs';

export async function legacy({ library, record }) {
  const { size } = library;
  const { root, sessions, associations } = writeLegacyHome(library);
  const home = new Home();
  const { reader, resident } = await library.readerIn(home);
  await reader.read(resident);
  const importWhileReading = () =>
    slowestDuring(
      () => home.cli(['import-legacy', root]),
      () => reader.read(resident),
    );

  const against = ['cp -r', (await copyFolder(root)).ms];
  // Until the disk has the fixture and that copy, any call on a file may wait for them.
  await run('sync', []);
  const first = await importWhileReading();
  assert.deepEqual(first.data, { ok: true, source: root, groups: 1, skills: size, sessions, associations, kept: [] });
  const again = await importWhileReading();
  assert.deepEqual([again.data.skills, again.data.kept.length], [0, size]);
  for (const skill of [library.skillAt(0), library.pick(), library.skillAt(size - 1)]) {
    await reader.read({ ...skill, ref: `${LEGACY_GROUP}/${skill.name}` });
  }

  record('CLI: import-legacy', first.ms, 'ms', { against });
  record('CLI: import-legacy, with nothing new', again.ms, 'ms', { against });
  record('Slowest read during an import', Math.max(first.slowest, again.slowest), 'ms', { atMost: linear(50, size) });
}
