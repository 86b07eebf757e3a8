import { SkillsClient } from '@modelcontextprotocol/client/ext/skills';
import { expect, test } from 'vitest';
import { ERAS, sandbox, skillText } from '../support/sandbox.ts';
import { base64, teamServer, WORKSPACE } from './team.ts';

const PRIVATE = 'zeppelin';

/** The spec's three records called code-review: A is global, B the workspace's, and C Alice's own. */
async function threeRecords() {
  const server = await teamServer();
  for (const [body, where] of [
    ['A', ['--scope', 'global']],
    ['B', ['--workspace', WORKSPACE]],
  ]) {
    const dir = server.folder(`${body}/code-review`, { 'SKILL.md': skillText('code-review', 'Reviews code.', body) });
    await server.cli(['skills', 'push', dir, ...where]);
  }
  const [alice, bob] = await Promise.all([server.member('alice'), server.member('bob')]);
  const created = await alice.post('/v1/skills', {
    name: 'code-review',
    description: `Reviews code for the ${PRIVATE}.`,
    body: `C ${PRIVATE}`,
    files: [{ path: 'notes.txt', content_b64: base64(PRIVATE) }],
    scope: 'user',
  });
  expect(created.status).toBe(201);
  const bodyFor = async (who) => (await who.post('/v1/skills/resolve', { name: 'code-review' })).json.skill.body.trim();
  return { server, alice, bob, c: created.json.skill.id, bodyFor };
}

test('Alice gets C and Bob gets B; without C and B, both get A', async () => {
  const { alice, bob, c, bodyFor } = await threeRecords();
  expect([await bodyFor(alice), await bodyFor(bob)]).toEqual([`C ${PRIVATE}`, 'B']);
  const { candidates, skill } = (await alice.post('/v1/skills/resolve', { name: 'code-review', scope_hint: 'global' }))
    .json;
  expect(candidates.map(({ tier, source_mode }) => `${tier} ${source_mode}`)).toEqual([
    'user server',
    'workspace mirrored',
    'global mirrored',
  ]);
  expect(skill.body.trim()).toBe('A');

  expect((await alice.remove(`/v1/skills/${c}`)).status).toBe(204);
  expect([await bodyFor(alice), await bodyFor(bob)]).toEqual(['B', 'B']);
  expect((await bob.remove('/v1/skills/code-review')).status).toBe(204);
  expect([await bodyFor(alice), await bodyFor(bob)]).toEqual(['A', 'A']);
  expect((await bob.remove('/v1/skills/code-review')).status).toBe(403);
});

test('no REST route leads Bob, or an admin, to C', async () => {
  const { server, alice, bob, c } = await threeRecords();
  const { head } = (await alice.post('/v1/call/registry.find', { name: 'code-review' })).json;
  const reads = (name) =>
    ['', '/manifest', '/files', '/files/notes.txt', '/bundle', '/revisions'].map((tail) => `/v1/skills/${name}${tail}`);
  for (const path of reads(c)) expect((await alice.get(path)).status, path).toBe(200);
  expect((await alice.get(`/v1/search?query=${PRIVATE}`)).json.skills).toHaveLength(1);

  for (const other of [bob, await server.member('root', 'admin')]) {
    const byId = [
      ...reads(c).map((path) => other.get(path)),
      other.get(`/v1/skills/${c}/diff`),
      other.put(`/v1/skills/${c}`, { body: 'mine' }),
      other.remove(`/v1/skills/${c}`),
      other.post(`/v1/skills/${c}/restore`, { version: 1 }),
      other.post('/v1/call/skills.explain', { name: c }),
      other.post('/v1/call/registry.files', { heads: [head] }),
    ];
    for (const { status, json } of await Promise.all(byId))
      expect([status, json.error.code]).toEqual([404, 'SKILL_NOT_FOUND']);
    const byName = [
      ...reads('code-review').map((path) => other.get(path)),
      other.get('/v1/skills?include_shadowed=true&include_disabled=true'),
      other.get('/v1/skills/code-review/revisions?scope=user'),
      other.get(`/v1/search?query=${PRIVATE}`),
      other.post('/v1/skills/resolve', { name: 'code-review', scope_hint: 'user' }),
      other.post('/v1/skills/resolve', { query: `code ${PRIVATE}` }),
      other.post('/v1/call/skills.explain', { name: 'code-review' }),
      other.post('/v1/call/registry.resolved', {}),
    ];
    for (const { text } of await Promise.all(byName)) expect(text).not.toMatch(new RegExp(`${PRIVATE}|${c}|alice`));
    expect((await other.post('/v1/call/registry.list', { shelf: head })).status).toBe(403);
    expect(
      (await other.post('/v1/call/registry.write', { changes: [{ key: head, expected: head.contentHash }] })).status,
    ).toBe(403);
    expect((await other.get('/v1/skills?user_id=alice')).status).toBe(400);
  }
});

test("Alice's edits stay private, and what she saves for the workspace takes nothing from C", async () => {
  const { alice, bob, c, bodyFor } = await threeRecords();
  expect((await alice.put(`/v1/skills/${c}`, { body: `More ${PRIVATE}` })).json.skill.id).toBe(c);
  expect(await bodyFor(bob)).toBe('B');
  await bob.remove('/v1/skills/code-review');
  const { call } = await alice.agent('modern', '?profile=full');
  expect((await call('skills_save', { name: 'code-review', description: 'For all.', body: 'D' })).ok).toBe(true);
  expect(await bodyFor(bob)).toBe('D');
  for (const tail of ['/files', '/diff', '/manifest?revision=1']) {
    expect((await bob.get(`/v1/skills/code-review${tail}`)).text).not.toMatch(new RegExp(`${PRIVATE}|notes.txt`));
  }
});

test.each(ERAS)('over /mcp, %s clients get the answers of their token', async (era) => {
  const { server, alice, bob, c } = await threeRecords();
  const [hers, his, local] = await Promise.all([alice.agent(era), bob.agent(era), server.agent({ era })]);
  expect((await his.client.listTools()).tools).toEqual((await local.client.listTools()).tools);
  expect(his.client.getInstructions()).toContain('code-review');
  expect(his.client.getInstructions()).not.toContain(PRIVATE);
  const { skill } = await hers.call('skills_get', { name: 'code-review' });
  expect([skill.id, skill.path]).toEqual([c, undefined]);
  expect((await his.call('skills_get', { name: 'code-review' })).skill.body.trim()).toBe('B');
  expect((await his.call('skills_get', { skill_id: c })).error.code).toBe('SKILL_NOT_FOUND');
  expect((await his.call('skills_get_file', { skill_id: c, path: 'notes.txt' })).error.code).toBe('SKILL_NOT_FOUND');
  expect((await his.call('skills_search', { query: PRIVATE })).skills).toEqual([]);
  expect(JSON.stringify(await his.call('skill_tree'))).not.toContain(PRIVATE);

  const uris = (await hers.client.listResources()).resources.map(({ uri }) => uri);
  const uri = uris.find((each) => each.endsWith('code-review/SKILL.md'));
  const notes = uri.replace('SKILL.md', 'notes.txt');
  expect((await hers.client.readResource({ uri: notes })).contents[0].text).toBe(PRIVATE);
  await expect(his.client.readResource({ uri: notes })).rejects.toThrow();
  expect((await his.client.readResource({ uri })).contents[0].text).not.toContain(PRIVATE);
});

test('the Skills extension lists what the token sees, and tells a subscriber of changes', async () => {
  const { alice, bob } = await threeRecords();
  const { client } = await bob.agent();
  const { skills } = await new SkillsClient(client).list();
  expect(skills.map(({ frontmatter }) => frontmatter.description)).toEqual(['Reviews code.']);
  let notices = 0;
  client.setNotificationHandler('notifications/resources/list_changed', () => void notices++);
  await client.listen({ resourcesListChanged: true });
  await alice.post('/v1/skills', { name: 'deploy', description: 'Deploys.' });
  await expect.poll(() => notices).toBeGreaterThan(0);
});

test('a shared workspace ranks between workspace and global, and is read-only', async () => {
  const { server, alice, bodyFor } = await threeRecords();
  const carol = await server.member('carol', 'write', ['ws-mobile']);
  expect(await bodyFor(carol)).toBe('A');
  expect((await alice.post('/v1/call/workspace.share', { with: 'ws-mobile' })).status).toBe(403);
  await server.cli(['workspace', 'share', WORKSPACE, 'ws-mobile']);

  const { skill } = (await carol.get('/v1/skills/code-review')).json;
  expect([skill.tier, skill.body.trim()]).toEqual(['tenant', 'B']);
  expect((await carol.get('/v1/skills?include_shadowed=true')).text).not.toContain(PRIVATE);
  const { head } = (await carol.post('/v1/call/registry.find', { name: 'code-review' })).json;
  const writes = [
    carol.put(`/v1/skills/${skill.id}`, { body: 'mine' }),
    carol.put(`/v1/skills/${skill.id}/files/a.txt`, { content_b64: '' }),
    carol.remove(`/v1/skills/${skill.id}`),
    carol.post(`/v1/skills/${skill.id}/restore`, { version: 1 }),
    carol.post('/v1/call/registry.write', { changes: [{ key: head, expected: head.contentHash }] }),
    carol.get(`/v1/skills?workspace_id=${WORKSPACE}`),
  ];
  for (const { status } of await Promise.all(writes)) expect(status).toBe(403);

  await carol.put(`/v1/skills/${skill.id}`, { body: 'mine', scope: 'workspace' });
  expect(await bodyFor(carol)).toBe('mine');
  expect((await alice.get(`/v1/skills/${skill.id}`)).json.skill.body.trim()).toBe('B');
  await server.cli(['workspace', 'share', WORKSPACE, 'ws-mobile', '--revoke']);
  expect((await carol.get(`/v1/skills/${skill.id}`)).status).toBe(404);
});

test("nothing of the host's disk shows", async () => {
  const box = sandbox();
  box.folder('user/.claude/skills/diary', { 'SKILL.md': skillText('diary') });
  const local = await box.agent();
  await local.manage('skill.upsert', { groupId: 'default', id: 'local-only', name: 'Local only' });
  const { session } = await local.manage('session.open', { folders: [box.project] });
  expect((await local.ok('skills_list')).skills.map(({ name }) => name)).toContain('diary');

  const root = await (await teamServer(['--share-existing'], box)).member('root', 'admin');
  expect((await root.get('/v1/skills?include_shadowed=true&include_disabled=true')).json.skills).toEqual([]);
  expect((await root.get('/v1/search?query=diary')).json.skills).toEqual([]);
  expect((await root.post('/v1/call/registry.list', { shelf: { workspace: '_global', user: '' } })).json.heads).toEqual(
    [],
  );
  for (const path of ['diary', 'local-only', 'local-only/revisions', 'local-only/bundle']) {
    expect((await root.get(`/v1/skills/${path}`)).status).toBe(404);
  }
  expect((await root.get(`/v1/skills?sessionId=${session.sessionId}`)).status).toBe(403);
  for (const name of ['session.list', 'daemon.status', 'token.create', 'skills.push', 'workspace.list']) {
    expect((await root.post(`/v1/call/${name}`, {})).status).toBe(404);
  }
  const { call } = await root.agent();
  expect((await call('skill_manage', { action: 'session.list' })).error.code).toBe('FORBIDDEN');
  expect(JSON.stringify(await call('skill_tree'))).not.toContain(box.root);
});
