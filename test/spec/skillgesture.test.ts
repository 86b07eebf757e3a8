import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ERAS, sandbox } from '../support/sandbox.ts';

const UUID = /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/;
const NODEJS = { groupId: 'coding', skillId: 'nodejs' };
const refsIn = (tree) => tree.groups.flatMap((group) => group.skills.map((skill) => `${group.id}/${skill.id}`));

describe.each(ERAS)('the tree, through a %s client', (era) => {
  /** A group, a global skill, and a folder skill with a subskill that is associated with `api`. */
  async function catalog() {
    const box = sandbox();
    const [api, shared] = [box.folder('projects/api'), box.folder('projects/shared')];
    const agent = await box.agent({ era });
    const made = {
      group: await agent.manage('group.upsert', { id: 'coding', name: 'Coding', description: 'Development skills' }),
      git: await agent.manage('skill.upsert', {
        groupId: 'coding',
        id: 'git',
        name: 'Git',
        description: 'Version control management',
        global: true,
        markdown: '# Git\n\nSkill instructions.',
      }),
      nodejs: await agent.manage('skill.upsert', {
        groupId: 'coding',
        id: 'nodejs',
        name: 'Node.js',
        global: false,
        markdown: '# Node.js\n\nSkill instructions.',
      }),
      testing: await agent.manage('subskill.upsert', {
        ...NODEJS,
        id: 'testing',
        name: 'Node testing',
        markdown: '# Node testing\n\nUse node:test.',
      }),
      association: await agent.manage('association.set', { folder: api, skills: [NODEJS] }),
    };
    const opened = await agent.manage('session.open', { label: 'coding-agent', folders: [shared, api, api] });
    return { box, agent, api, shared, made, opened, sessionId: opened.session.sessionId };
  }

  test('creates groups, skills, subskills and associations', async () => {
    const { made, api } = await catalog();
    expect(made.group).toMatchObject({
      created: true,
      catalogRevision: 1,
      group: { id: 'coding', name: 'Coding', enabled: true, version: 1, skills: [] },
    });
    expect(made.git).toMatchObject({
      created: true,
      groupId: 'coding',
      catalogRevision: 2,
      skill: { id: 'git', global: true, version: 1 },
    });
    expect(made.nodejs.skill).toMatchObject({
      name: 'Node.js',
      description: '',
      global: false,
      enabled: true,
      resources: [],
      subskills: [],
    });
    expect(made.testing).toMatchObject({
      ...NODEJS,
      created: true,
      catalogRevision: 4,
      subskill: { id: 'testing', version: 1 },
    });
    expect(made.association).toEqual({ ok: true, folder: api, skills: ['coding/nodejs'], associationsRevision: 1 });
  });

  test('opens, resumes after a restart, and reconfigures a session', async () => {
    const { box, agent, api, shared, opened, sessionId } = await catalog();
    expect(opened).toMatchObject({
      resumed: false,
      session: { label: 'coding-agent', version: 1, folders: [api, shared] },
    });
    expect(sessionId).toMatch(UUID);
    await box.cli(['stop']);
    expect(await agent.manage('session.open', { sessionId, label: 'ignored' })).toEqual({ ...opened, resumed: true });
    const unknown = await agent.call('skill_manage', {
      action: 'session.open',
      data: { sessionId: crypto.randomUUID() },
    });
    expect(unknown.error.code).toBe('SESSION_NOT_FOUND');
    expect((await agent.manage('session.list')).sessions).toHaveLength(1);

    const another = box.folder('projects/another-project');
    const configure = async (mode, folders) =>
      (await agent.manage('session.configure', { sessionId, mode, folders })).session;
    expect(await configure('add', [another])).toMatchObject({ version: 2, folders: [another, api, shared] });
    rmSync(another, { recursive: true });
    expect((await configure('remove', [another, api])).folders).toEqual([shared]);
    expect((await configure('replace', [api])).folders).toEqual([api]);
    await agent.manage('session.close', { sessionId });
    expect((await agent.call('skill_tree', { sessionId })).error.code).toBe('SESSION_NOT_FOUND');
  });

  test('shows an index without content, and reads on demand', async () => {
    const { agent, api, shared, sessionId } = await catalog();
    const common = { enabled: true, version: 1 };
    expect(await agent.ok('skill_tree', { sessionId, includeDisabled: false })).toEqual({
      ok: true,
      sessionId,
      sessionVersion: 1,
      catalogRevision: 4,
      associationsRevision: 1,
      folders: [api, shared],
      groups: [
        {
          id: 'coding',
          name: 'Coding',
          description: 'Development skills',
          ...common,
          skills: [
            {
              id: 'git',
              name: 'Git',
              description: 'Version control management',
              ...common,
              global: true,
              scope: 'global',
              matchedFolders: [],
              subskills: [],
            },
            {
              id: 'nodejs',
              name: 'Node.js',
              description: '',
              ...common,
              global: false,
              scope: 'folder',
              matchedFolders: [api],
              subskills: [{ id: 'testing', name: 'Node testing', description: '', ...common }],
            },
          ],
        },
      ],
    });
    expect(await agent.ok('skill_read', { sessionId, ...NODEJS, subskillId: 'testing' })).toMatchObject({
      kind: 'subskill',
      ref: { ...NODEJS, subskillId: 'testing' },
      markdown: '# Node testing\n\nUse node:test.\n',
      resources: [],
      scope: 'folder',
    });
    expect((await agent.ok('skill_read', { sessionId, ref: 'coding/nodejs' })).markdown).toBe(
      '# Node.js\n\nSkill instructions.\n',
    );
  });

  test('returns text resources as UTF-8 and binary ones as base64', async () => {
    const { agent, sessionId } = await catalog();
    const text = { path: 'references/testing.md', content: 'Prüfen ✓', mimeType: 'text/markdown' };
    const binary = {
      path: 'logo.png',
      content: Buffer.from([0, 255, 128]).toString('base64'),
      encoding: 'base64',
      mimeType: 'image/png',
    };
    await agent.manage('skill.upsert', { groupId: 'coding', id: 'nodejs', resources: [text, binary] });
    const read = (input) => agent.call('skill_read', { sessionId, ...NODEJS, ...input });
    expect((await read()).resources).toEqual([
      { path: 'logo.png', mimeType: 'image/png', encoding: 'base64', size: 3 },
      { path: 'references/testing.md', mimeType: 'text/markdown', encoding: 'utf8', size: 11 },
    ]);
    const one = await read({ resourcePath: text.path });
    expect(one.resource).toEqual({ ...text, encoding: 'utf8', size: 11 });
    expect(one.markdown).toBeUndefined();
    expect((await read({ resourcePath: binary.path })).resource).toMatchObject(binary);
    expect((await read({ subskillId: 'testing', resourcePath: text.path })).error.code).toBe('RESOURCE_NOT_FOUND');

    await agent.manage('skill.upsert', {
      groupId: 'coding',
      id: 'nodejs',
      resources: [{ path: 'a', content: '' }],
      resourcesMode: 'merge',
    });
    expect((await read()).resources).toHaveLength(3);
    await agent.manage('skill.upsert', { groupId: 'coding', id: 'nodejs', resources: [] });
    expect(await read()).toMatchObject({ resources: [], subskills: ['testing'], version: 4 });
  });

  test('associates by exact canonical path', async () => {
    const { box, agent, api, sessionId } = await catalog();
    const treeIn = async (folder) => {
      const { session } = await agent.manage('session.open', { folders: [folder] });
      return refsIn(await agent.ok('skill_tree', { sessionId: session.sessionId }));
    };
    symlinkSync(api, join(box.root, 'alias'));
    expect(await treeIn(join(box.root, 'alias'))).toEqual(['coding/git', 'coding/nodejs']);
    expect(await treeIn(box.folder('projects/api/packages/web'))).toEqual(['coding/git']);
    expect(refsIn(await agent.ok('skill_tree'))).toEqual(['coding/git']);
    expect((await agent.call('skill_read', NODEJS)).error).toMatchObject({
      code: 'SKILL_NOT_ACTIVE',
      message: expect.stringContaining('associated'),
    });
    const gone = await agent.call('skill_manage', {
      action: 'association.set',
      data: { folder: join(api, 'none'), skills: [NODEJS] },
    });
    expect(gone.error.code).toBe('INVALID_FOLDER');
    await agent.manage('association.set', { folder: api, skills: [] });
    expect(refsIn(await agent.ok('skill_tree', { sessionId }))).toEqual(['coding/git']);
    expect((await agent.manage('association.list')).associations).toEqual([]);
  });

  test('switches nodes off, with all below them', async () => {
    const { agent, sessionId } = await catalog();
    const off = await agent.manage('node.setEnabled', { ref: NODEJS, enabled: false });
    expect(off).toEqual({ ok: true, kind: 'skill', ref: NODEJS, enabled: false, version: 2, catalogRevision: 5 });
    expect((await agent.call('skill_read', { sessionId, ...NODEJS, subskillId: 'testing' })).error.code).toBe(
      'SKILL_NOT_ACTIVE',
    );
    expect(refsIn(await agent.ok('skill_tree', { sessionId }))).toEqual(['coding/git']);
    const all = await agent.ok('skill_tree', { sessionId, includeDisabled: true });
    expect(all.groups[0].skills[1]).toMatchObject({ enabled: false, subskills: [{ enabled: false, version: 1 }] });
    await agent.manage('node.setEnabled', { ref: NODEJS, enabled: true });
    expect(
      (await agent.manage('node.setEnabled', { ref: { ...NODEJS, subskillId: 'testing' }, enabled: false })).version,
    ).toBe(2);
    expect((await agent.ok('skill_tree', { sessionId })).groups[0].skills[1]).toMatchObject({
      version: 3,
      subskills: [],
    });
    await agent.manage('node.setEnabled', { ref: { groupId: 'coding' }, enabled: false });
    expect((await agent.ok('skill_tree', { sessionId })).groups).toEqual([]);
    expect((await agent.call('skill_read', { ref: 'git' })).error.message).toContain('group coding');
  });

  test('refuses a stale expectedVersion or expectedRevision', async () => {
    const { agent, api, sessionId } = await catalog();
    for (const [action, data] of [
      ['group.upsert', { id: 'coding' }],
      ['skill.upsert', { groupId: 'coding', id: 'git' }],
      ['subskill.upsert', { ...NODEJS, id: 'testing' }],
      ['node.setEnabled', { ref: NODEJS, enabled: false }],
      ['node.delete', { ref: NODEJS }],
      ['session.configure', { sessionId, folders: [] }],
    ]) {
      const { error } = await agent.call('skill_manage', { action, data: { ...data, expectedVersion: 0 } });
      expect(error, action).toMatchObject({
        code: 'VERSION_CONFLICT',
        details: { expectedVersion: 0, currentVersion: 1 },
      });
    }
    const stale = await agent.call('skill_manage', {
      action: 'association.set',
      data: { folder: api, skills: [], expectedRevision: 0 },
    });
    expect(stale.error.code).toBe('VERSION_CONFLICT');
    expect(
      (await agent.manage('association.set', { folder: api, skills: [], expectedRevision: 1 })).associationsRevision,
    ).toBe(2);
  });
});
