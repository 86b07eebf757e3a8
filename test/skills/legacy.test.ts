import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { homePath } from '../../protocol/home.ts';
import { sandbox, TEST_DATA, writeFiles } from '../support/sandbox.ts';

const SESSION = '0b7c3a52-5d1e-4c7a-9f10-2e6d8b4a1c33';
const node = (id, more) => ({ id, name: `The ${id}`, description: '', enabled: true, version: 1, ...more });

/** Version 4 of `knots` has its markdown in folder 3 and its resource in folder 2. */
function legacyFiles(folder) {
  const resource = {
    path: 'tie.sh',
    storagePath: 'skills/boat/knots/versions/2/resources/tie.sh',
    mimeType: 'text/x-sh',
    encoding: 'utf8',
    size: 20,
  };
  const subskills = [
    node('bowline', {
      enabled: false,
      version: 2,
      markdownPath: 'skills/boat/knots/subskills/bowline/versions/1/SKILL.md',
    }),
  ];
  const skills = [
    node('knots', {
      global: false,
      version: 4,
      markdownPath: 'skills/boat/knots/versions/3/SKILL.md',
      resources: [resource],
      subskills,
    }),
    node('tides', {
      global: true,
      enabled: false,
      version: 2,
      markdownPath: 'skills/boat/tides/versions/1/SKILL.md',
      subskills: [],
    }),
  ];
  const times = { createdAt: '2026-01-01T00:00:00.000Z', updatedAt: '2026-02-01T00:00:00.000Z' };
  return {
    'catalog.json': JSON.stringify({ schemaVersion: 1, revision: 9, groups: [node('boat', { version: 2, skills })] }),
    'associations.json': JSON.stringify({ schemaVersion: 1, revision: 3, folders: { [folder]: ['boat/knots'] } }),
    [`sessions/${SESSION}.json`]: JSON.stringify({
      schemaVersion: 1,
      sessionId: SESSION,
      label: 'crew',
      version: 5,
      folders: [folder],
      ...times,
    }),
    'sessions/.half-written.tmp': '{',
    'skills/boat/knots/versions/1/SKILL.md': '# Old knots\n',
    'skills/boat/knots/versions/3/SKILL.md': '# Knots\n',
    'skills/boat/knots/versions/5/SKILL.md': '# Left by a failed write\n',
    [resource.storagePath]: '#!/bin/sh\necho tied\n',
    [subskills[0].markdownPath]: '# Bowline\n',
    [skills[1].markdownPath]: '# Tides\n',
  };
}

test('a home of the original is imported at first start, once, and its files stay', async () => {
  const box = sandbox();
  const files = legacyFiles('/a/folder/that/is/gone');
  writeFiles(box.home, files);
  const agent = await box.agent();
  expect(await agent.ok('skill_tree', { sessionId: SESSION, includeDisabled: true })).toMatchObject({
    sessionVersion: 5,
    catalogRevision: 9,
    associationsRevision: 3,
    groups: [
      {
        id: 'boat',
        version: 2,
        skills: [
          {
            id: 'knots',
            name: 'The knots',
            version: 4,
            scope: 'folder',
            subskills: [{ id: 'bowline', enabled: false, version: 2 }],
          },
          { id: 'tides', enabled: false, version: 2, global: true },
        ],
      },
    ],
  });
  const knots = await agent.ok('skill_read', { sessionId: SESSION, ref: 'boat/knots' });
  expect(knots).toMatchObject({ markdown: '# Knots\n', resources: [{ path: 'tie.sh', mimeType: 'text/x-sh' }] });
  expect(execFileSync(join(knots.path, 'tie.sh'), { encoding: 'utf8' })).toBe('tied\n');
  expect((await box.cli(['skills', 'history', 'knots'])).history.map(({ version }) => version)).toEqual([4, 1]);

  await agent.manage('session.close', { sessionId: SESSION });
  await box.cli(['stop']);
  expect((await agent.manage('session.list')).sessions).toEqual([]);
  for (const [path, content] of Object.entries(files)) expect(readFileSync(join(box.home, path), 'utf8')).toBe(content);
});

test('import-legacy adds what is missing and overwrites nothing', async () => {
  const box = sandbox();
  const old = box.folder('old', legacyFiles(box.project));
  expect(await box.cli(['import-legacy', old])).toMatchObject({
    groups: 1,
    skills: 2,
    sessions: 1,
    associations: 1,
    kept: [],
  });
  const agent = await box.agent();
  await agent.manage('skill.upsert', { groupId: 'boat', id: 'knots', markdown: 'Newer', expectedVersion: 4 });
  expect(await box.cli(['import-legacy', old])).toMatchObject({ skills: 0, kept: ['boat/knots', 'boat/tides'] });
  expect((await agent.ok('skill_read', { ref: 'knots' })).markdown).toBe('Newer\n');
});

test.each([
  ['catalog.json', (file) => writeFileSync(file, '{"schemaVersion": 1, "gro'), /JSON/],
  ['associations.json', (file) => writeFileSync(file, '{"schemaVersion": 2}'), /schemaVersion/],
  ['skills/boat/tides/versions/1/SKILL.md', (file) => rmSync(file), /no such file/],
  ['skills/boat/knots/versions/2/resources/tie.sh', (file) => writeFileSync(file, 'cut'), /3 bytes/],
])('a damaged %s is refused with its cause, and nothing is imported', async (path, damage, cause) => {
  const box = sandbox();
  damage(join(writeFiles(box.home, legacyFiles(box.project)), path));
  const { code, stderr } = await box.run(['skills', 'list']);
  expect(code).toBe(1);
  expect(stderr).toContain(join(box.home, path));
  expect(stderr).toMatch(cause);
  rmSync(join(box.home, 'catalog.json'));
  await box.cli(['start']);
  expect((await box.cli(['status'])).counts).toMatchObject({ skills: 0, groups: 0, sessions: 0 });
});

test('a home too large for one transaction is imported whole, or not at all if its last skill is damaged', async () => {
  const box = sandbox();
  const ids = Array.from({ length: 450 }, (_, index) => `skill-${index}`);
  const skills = ids.map((id) => node(id, { global: true, markdownPath: `skills/boat/${id}/versions/1/SKILL.md` }));
  const files = () => ({
    'catalog.json': JSON.stringify({ schemaVersion: 1, revision: 5000, groups: [node('boat', { skills })] }),
    ...Object.fromEntries(skills.map(({ id, markdownPath }) => [markdownPath, `# ${id}\n`])),
  });
  const old = box.folder('old', files());
  const refusal = async () => (await box.run(['import-legacy', old, '--json'])).json.error.message;

  rmSync(join(old, skills[449].markdownPath));
  expect(await refusal()).toContain(skills[449].markdownPath);
  skills[449].global = 'perhaps';
  writeFiles(old, files());
  expect(await refusal()).toContain('skill 450 of the group boat: global');
  expect((await box.cli(['status'])).counts).toMatchObject({ skills: 0, groups: 0 });

  skills[449].global = true;
  writeFiles(old, files());
  expect(await box.cli(['import-legacy', old])).toMatchObject({ groups: 1, skills: 450, kept: [] });
  expect((await box.cli(['skills', 'list'])).skills.map(({ name }) => name).sort()).toEqual(ids.sort());
  const last = await (await box.agent()).ok('skill_read', { ref: 'boat/skill-449' });
  expect(last.markdown).toBe('# skill-449\n');
  expect(last.catalogRevision).toBeGreaterThanOrEqual(5000);
});

/** Several transactions' worth each of skills and of sessions, with an association for each session's folder. */
function crowdedFiles(count) {
  const files = {};
  const skills = [];
  const folders = {};
  for (let index = 0; index < count; index++) {
    const id = `skill-${index}`;
    const markdownPath = `skills/boat/${id}/versions/2/SKILL.md`;
    skills.push(node(id, { global: index % 2 === 0, enabled: index % 3 > 0, version: 2, markdownPath }));
    files[markdownPath] = `# ${id}\n`;
    files[`skills/boat/${id}/versions/1/SKILL.md`] = '# Draft\n';
    const sessionId = SESSION.slice(0, -4) + `${index}`.padStart(4, '0');
    const times = { createdAt: '2026-01-01T00:00:00.000Z', updatedAt: '2026-02-01T00:00:00.000Z' };
    const session = { sessionId, label: `crew-${index}`, version: 3, folders: [`/deck/${index}`], ...times };
    files[`sessions/${sessionId}.json`] = JSON.stringify({ schemaVersion: 1, ...session });
    folders[`/deck/${index}`] = [`boat/${id}`];
  }
  return {
    ...files,
    'catalog.json': JSON.stringify({ schemaVersion: 1, revision: 5000, groups: [node('boat', { skills })] }),
    'associations.json': JSON.stringify({ schemaVersion: 1, revision: 700, folders }),
  };
}

/** The store encodes its values as JSON, so this daemon dies inside the transaction that would store `text`. */
async function startDaemonThatDiesAt(box, text) {
  const script = `const { stringify } = JSON;
    JSON.stringify = (...args) => {
      const json = stringify(...args);
      if (json?.includes(${JSON.stringify(text)})) process.kill(process.pid, 'SIGKILL');
      return json;
    };`;
  const nodeArgs = ['--require', join(box.folder('preload', { 'die.cjs': script }), 'die.cjs')];
  const daemon = box.start('skillgestured.js', ['--home', box.home], { nodeArgs });
  await expect.poll(() => existsSync(homePath(box.home, 'socket')), { timeout: 10_000 }).toBe(true);
  return daemon;
}

async function associationsOf(agent, cursor) {
  const { associations, nextCursor } = await agent.manage('association.list', { cursor });
  return nextCursor ? [...associations, ...(await associationsOf(agent, nextCursor))] : associations;
}

async function importedState(box) {
  const agent = await box.agent();
  const sessionId = `${SESSION.slice(0, -4)}0301`;
  const { catalogRevision, associationsRevision } = await agent.ok('skill_tree', { sessionId });
  const { skills } = await box.cli(['skills', 'list', '--show-disabled']);
  const { history } = await box.cli(['skills', 'history', 'boat/skill-300']);
  return {
    catalogRevision,
    associationsRevision,
    skills: skills.map(({ ref, version, enabled }) => ({ ref, version, enabled })),
    versions: history.map(({ version }) => version),
    associated: (await agent.ok('skill_read', { sessionId, ref: 'boat/skill-301' })).markdown,
    sessions: (await box.cli(['session', 'list'])).sessions,
    associations: await associationsOf(agent),
  };
}

test.each([
  ['skills', '"name":"skill-300"', { skills: 199, sessions: 0 }],
  ['sessions', '"label":"crew-300"', { skills: 450, sessions: 149 }],
  ['associations', '"folder":"/deck/300"', { skills: 450, sessions: 349 }],
])('a second run completes an import that crashed among the %s', async (_, text, stored) => {
  const [box, undisturbed] = [sandbox(), sandbox()];
  const old = box.folder('old', crowdedFiles(450));
  const daemon = await startDaemonThatDiesAt(box, text);
  expect((await box.run(['import-legacy', old, '--json'])).json.error.code).toBe('OUTCOME_UNKNOWN');
  expect(await daemon.exited).toEqual([null, 'SIGKILL']);
  await box.cli(['start']);
  expect((await box.cli(['status'])).counts).toMatchObject(stored);

  const second = await box.cli(['import-legacy', old]);
  expect(second).toMatchObject({ skills: 450 - stored.skills, sessions: 450 - stored.sessions, associations: 450 });
  expect(second.kept).toHaveLength(stored.skills);
  await undisturbed.cli(['import-legacy', old]);
  const state = await importedState(box);
  expect(state).toEqual(await importedState(undisturbed));
  expect(state).toMatchObject({ associationsRevision: 700, versions: [2, 1], associated: '# skill-301\n' });
  expect([state.skills.length, state.sessions.length, state.associations.length]).toEqual([225, 450, 450]);
});

test.runIf(TEST_DATA)('a store that the original wrote carries over whole', async () => {
  const box = sandbox();
  const old = join(TEST_DATA, 'data/legacy-home');
  await box.cli(['import-legacy', old]);
  const agent = await box.agent();
  const { sessions } = await agent.manage('session.list');
  const { sessionId } = sessions.find(({ folders }) => folders.length === 2);
  const { groups } = JSON.parse(readFileSync(join(old, 'catalog.json'), 'utf8'));
  const facts = ({ id, name, description, enabled, version, skills, subskills }) => ({
    id,
    name,
    description,
    enabled,
    version,
    below: (skills ?? subskills)?.map(facts),
  });
  expect((await agent.ok('skill_tree', { sessionId, includeDisabled: true })).groups.map(facts)).toEqual(
    groups.map(facts),
  );
  for (const group of groups) {
    for (const skill of group.skills.filter(({ enabled }) => enabled)) {
      const read = (resourcePath) =>
        agent.ok('skill_read', { sessionId, groupId: group.id, skillId: skill.id, resourcePath });
      expect((await read()).markdown).toBe(readFileSync(join(old, skill.markdownPath), 'utf8'));
      for (const { storagePath, ...resource } of skill.resources) {
        expect((await read(resource.path)).resource).toMatchObject({
          ...resource,
          content: readFileSync(join(old, storagePath), resource.encoding),
        });
      }
    }
  }
});

test('a folder that is no home of the original is not called damaged', async () => {
  const { code, json } = await sandbox().run(['import-legacy', '.', '--json']);
  expect([code, json.error.code]).toEqual([1, 'INVALID_FOLDER']);
});
