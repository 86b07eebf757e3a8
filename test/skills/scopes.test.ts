import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';

const FULL = ['--profile', 'full'];
const save = (agent, name, description, more) => agent.ok('skills_save', { name, description, ...more });
const descriptionOf = async (agent, name) => (await agent.call('skills_get', { name })).skill?.description;

function repository(box, path, origin) {
  const dir = box.folder(path);
  box.git(dir, 'init');
  box.git(dir, 'commit', '--allow-empty', '-m', 'Start');
  if (origin) box.git(dir, 'remote', 'add', 'origin', origin);
  return dir;
}

test('two repositories with one basename, a subfolder, a worktree and a clone each see the right skills at once', async () => {
  const box = sandbox();
  const [shop, blog] = [
    repository(box, 'shop/app', 'https://me:example-token@example.invalid/me/shop.git'),
    repository(box, 'blog/app'),
  ];
  const worktree = join(box.root, 'shop-fix');
  box.git(shop, 'worktree', 'add', worktree);
  const folders = [
    shop,
    box.folder('shop/app/packages/web'),
    worktree,
    repository(box, 'clone', 'git@example.invalid:me/shop'),
    blog,
    box.project,
  ];
  const agents = await Promise.all(folders.map((cwd) => box.agent({ cwd, args: FULL })));
  await save(agents[5], 'deploy', 'everywhere', { scope: 'global' });
  await save(agents[1], 'deploy', 'shop');
  await save(agents[4], 'deploy', 'blog');
  expect(await Promise.all(agents.map((agent) => descriptionOf(agent, 'deploy')))).toEqual([
    'shop',
    'shop',
    'shop',
    'shop',
    'blog',
    'everywhere',
  ]);
  expect(await agents[2].ok('skill_tree')).toMatchObject({ folders: [worktree], workspace: 'example.invalid/me/shop' });
});

test('adding a remote later orphans nothing', async () => {
  const box = sandbox();
  const cwd = repository(box, 'app');
  await save(await box.agent({ cwd, args: FULL }), 'deploy', 'before');
  box.git(cwd, 'remote', 'add', 'origin', 'https://example.invalid/me/app');
  const agent = await box.agent({ cwd, args: FULL });
  expect(await descriptionOf(agent, 'deploy')).toBe('before');
  await save(agent, 'deploy', 'after');
  expect((await agent.ok('skills_list', { include_shadowed: true })).skills).toMatchObject([
    { description: 'after', version: 2 },
  ]);
});

test('the four tiers shadow one another, and a shadowed write says so', async () => {
  const box = sandbox();
  await box.cli(['workspace', 'link', 'mobile']);
  const [mobile, platform] = [
    await box.agent({ args: FULL }),
    await box.agent({ args: [...FULL, '--workspace', 'platform'] }),
  ];
  await save(platform, 'review', 'tenant');
  const mine = await save(mobile, 'review', 'user', { scope: 'user' });
  await save(mobile, 'review', 'workspace');
  expect(await save(mobile, 'review', 'global', { scope: 'global' })).toMatchObject({ shadowed_by: mine.skill.id });
  const tiers = async () =>
    (await mobile.ok('skills_list', { include_shadowed: true })).skills.map(
      ({ tier, description }) => tier === description && tier,
    );
  expect(await tiers()).toEqual(['user', 'workspace', 'global']);
  await box.cli(['workspace', 'share', 'mobile', '--workspace', 'platform']);
  expect(await tiers()).toEqual(['user', 'workspace', 'tenant', 'global']);
  expect((await box.cli(['workspace', 'list'])).workspaces).toMatchObject([
    { name: 'mobile', current: true },
    { name: 'platform', sharedWith: ['mobile'] },
  ]);

  for (const uncovered of ['workspace', 'tenant']) {
    await mobile.manage('node.delete', { ref: 'review' });
    expect(await descriptionOf(mobile, 'review')).toBe(uncovered);
  }
  expect((await mobile.call('skill_manage', { action: 'node.delete', data: { ref: 'review' } })).error.code).toBe(
    'FORBIDDEN',
  );
  await mobile.manage('skill.upsert', { groupId: 'default', id: 'review', description: 'ours' });
  expect([await descriptionOf(mobile, 'review'), await descriptionOf(platform, 'review')]).toEqual(['ours', 'tenant']);
});

test('groups are namespaces, and a bare name picks by tier or is ambiguous', async () => {
  const agent = await sandbox().agent({ args: FULL });
  for (const id of ['go', 'python']) {
    await agent.manage('group.upsert', { id, name: id });
    await save(agent, `${id}/testing`, id, { scope: 'global' });
  }
  expect((await agent.call('skills_get', { name: 'testing' })).error).toMatchObject({
    code: 'AMBIGUOUS_NAME',
    details: { choices: ['go/testing', 'python/testing'] },
  });
  await save(agent, 'python/testing', 'ours');
  expect([await descriptionOf(agent, 'testing'), await descriptionOf(agent, 'go/testing')]).toEqual(['ours', 'go']);
});

test('a switch holds everywhere or in one workspace, and never uncovers a shadowed record', async () => {
  const box = sandbox();
  writeFiles(box.project, { '.claude/skills/lint/SKILL.md': skillText('lint') });
  const [here, there] = [await box.agent({ args: FULL }), await box.agent({ cwd: box.folder('there') })];
  await save(here, 'lint', 'global', { scope: 'global' });
  const seen = async () => [await descriptionOf(here, 'lint'), await descriptionOf(there, 'lint')];
  await box.cli(['skills', 'disable', 'lint', '--scope', 'workspace']);
  expect(await seen()).toEqual([undefined, 'global']);
  expect((await here.call('skill_read', { ref: 'lint' })).error).toMatchObject({
    code: 'SKILL_NOT_ACTIVE',
    message: expect.stringContaining('in the workspace'),
  });
  expect((await here.ok('skills_list', { enabled: false })).skills).toMatchObject([
    { source_mode: 'filesystem', enabled: false },
  ]);
  await box.cli(['skills', 'disable', 'lint']);
  expect(await seen()).toEqual([undefined, undefined]);
  await box.cli(['skills', 'enable', 'lint']);
  expect(await seen()).toEqual(['Explains lint.', 'global']);
});

test('a recursive association reaches subfolders and worktrees', async () => {
  const box = sandbox();
  const repo = repository(box, 'repo');
  box.git(repo, 'worktree', 'add', join(box.root, 'tree'));
  const agents = await Promise.all(
    [repo, box.folder('repo/a/b'), box.folder('tree/a'), box.folder('repo-other')].map((cwd) => box.agent({ cwd })),
  );
  await agents[0].manage('skill.upsert', { groupId: 'default', id: 'api', name: 'API' });
  const readable = () => Promise.all(agents.map(async (agent) => (await agent.call('skill_read', { ref: 'api' })).ok));
  await box.cli(['skills', 'associate', 'api', repo]);
  expect(await readable()).toEqual([true, false, false, false]);
  await box.cli(['skills', 'associate', 'api', repo, '--recursive']);
  expect(await readable()).toEqual([true, true, true, false]);
  await box.cli(['skills', 'associate', 'api', repo, '--remove']);
  expect(await readable()).toEqual([false, false, false, false]);
});

test('explain gives every candidate its reason, and status points out a hidden disk copy', async () => {
  const box = sandbox();
  const copy = writeFiles(join(box.project, '.agents/skills/review'), { 'SKILL.md': skillText('review') });
  const agent = await box.agent({ args: FULL });
  await save(agent, 'review', 'ours');
  await save(agent, 'review', 'gone', { scope: 'user' });
  await agent.manage('node.delete', { ref: 'review' });
  await save(await box.agent({ args: [...FULL, '--workspace', 'elsewhere'] }), 'review', 'theirs');
  const { candidates } = await box.cli(['skills', 'explain', 'review']);
  expect(candidates.map(({ outcome }) => outcome).sort()).toEqual(['not-applicable', 'removed', 'shadowed', 'wins']);
  expect(candidates[1]).toMatchObject({
    location: copy,
    differs: true,
    reason: expect.stringContaining('server comes before filesystem'),
  });
  expect((await box.cli(['status'])).problems).toMatchObject([
    { file: copy, message: expect.stringContaining('differs') },
  ]);
  expect((await box.run(['skills', 'explain', 'nothing'])).code).toBe(1);
});

test('after any writes, the tree and the flat list agree', async () => {
  const box = sandbox();
  writeFiles(box.project, { '.claude/skills/a/SKILL.md': skillText('a') });
  const agents = [await box.agent(), await box.agent({ cwd: box.folder('other') })];
  await agents[0].manage('group.upsert', { id: 'extra', name: 'Extra' });
  const step = fc.record({
    by: fc.nat(1),
    action: fc.constantFrom('skill.upsert', 'skill.upsert', 'node.delete', 'node.restore', 'node.setEnabled'),
    groupId: fc.constantFrom('default', 'extra'),
    id: fc.constantFrom('a', 'a-b', '周报'),
    name: fc.constantFrom('Zebra', 'apple', 'Éclair/x'),
    scope: fc.constantFrom(undefined, 'user', 'workspace', 'global'),
    enabled: fc.boolean(),
  });
  for (const [serial, { by, action, groupId, id, name, scope, enabled }] of fc
    .sample(step, { seed: 20270102, numRuns: 150 })
    .entries()) {
    const ref = `${groupId}/${id}`;
    const data = {
      'skill.upsert': { groupId, id, name, description: `${serial}` },
      'node.setEnabled': { ref, enabled },
    }[action] ?? { ref };
    expect((await agents[by].call('skill_manage', { action, data: { ...data, scope } })).error?.code).not.toBe(
      'INTERNAL_ERROR',
    );
    for (const agent of agents) {
      const tree = (await agent.ok('skill_tree')).groups.flatMap((group) =>
        group.skills.map((skill) => [`${group.id}/${skill.id}`, skill.version, skill.description]),
      );
      const list = (await agent.ok('skills_list')).skills.map((skill) => [skill.ref, skill.version, skill.description]);
      expect(tree.sort()).toEqual(list.sort());
    }
  }
});

test("explain tells another workspace's pinned record from the one that sharing would show", async () => {
  const box = sandbox();
  const dir = box.folder('lint', { 'SKILL.md': skillText('lint') });
  for (const scope of ['user', 'workspace'])
    await box.cli(['skills', 'push', dir, '--workspace', 'other', '--scope', scope]);
  const { candidates } = await box.cli(['skills', 'explain', 'lint', '--workspace', 'here']);
  expect(candidates.map(({ reason }) => reason).sort()).toEqual([
    'it belongs to the workspace other, which is not shared with here',
    'it is pinned to you in the workspace other, and applies only there',
  ]);
});

test('an association says which of its skills it does nothing for', async () => {
  const box = sandbox();
  const agent = await box.agent();
  await box.cli(['skills', 'push', box.folder('pushed', { 'SKILL.md': skillText('pushed') })]);
  await agent.manage('skill.upsert', { groupId: 'default', id: 'local', name: 'Local', global: false });
  const associate = (...ids) =>
    agent.manage('association.set', { folder: '.', skills: ids.map((skillId) => ({ groupId: 'default', skillId })) });
  expect((await associate('local')).note).toBeUndefined();
  expect((await associate('local', 'pushed')).note).toMatch(/not for default\/pushed\.$/);
});

test('status counts the default group while it holds a skill', async () => {
  const box = sandbox();
  const agent = await box.agent({ args: FULL });
  const groups = async () => (await box.cli(['status'])).counts.groups;
  expect(await groups()).toBe(0);
  await agent.ok('skill_manage', { action: 'group.upsert', data: { id: 'ops', name: 'Ops' } });
  await save(agent, 'ops/deploy', 'Ships it');
  expect(await groups()).toBe(1);
  await save(agent, 'review', 'Reads it');
  expect(await groups()).toBe(2);
  await box.cli(['skills', 'remove', 'review']);
  expect(await groups()).toBe(1);
});
