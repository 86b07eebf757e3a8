import { execFileSync } from 'node:child_process';
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { skillText } from '../support/sandbox.ts';
import { base64, teamServer } from './team.ts';

const DEPLOY = { name: 'deploy', description: 'Deploys the shop.', body: 'One.' };
const RAW = { 'content-type': 'application/octet-stream' };
const outcome = ({ status, json }) => [status, json.error?.code];

async function withSkill() {
  const server = await teamServer();
  const alice = await server.member('alice');
  const created = await alice.post('/v1/skills', DEPLOY);
  return { server, alice, created, at: created.headers.location };
}

test('a skill is created, changed under its ETag, deleted and restored', async () => {
  const { alice, created, at } = await withSkill();
  expect([created.status, at]).toEqual([201, `/v1/skills/${created.json.skill.id}`]);
  expect(outcome(await alice.post('/v1/skills', DEPLOY))).toEqual([409, 'VERSION_CONFLICT']);
  expect((await alice.post('/v1/skills', DEPLOY, { 'if-none-match': '*' })).status).toBe(412);
  for (const path of [at, '/v1/skills/deploy', '/v1/skills/default%2Fdeploy/']) {
    expect((await alice.get(path)).headers.etag).toBe(created.headers.etag);
  }

  const condition = { 'if-match': created.headers.etag };
  const racers = await Promise.all([1, 2, 3, 4].map(() => alice.put(at, { body: 'Two.' }, condition)));
  expect(racers.map(({ status }) => status).sort()).toEqual([200, 412, 412, 412]);
  expect((await alice.remove(at, condition)).status).toBe(412);
  const read = await alice.get(at);
  expect(read.json.skill).toMatchObject({ description: DEPLOY.description, body: 'Two.\n', version: 2 });

  expect((await alice.remove(at, { 'if-match': `W/${read.headers.etag}` })).status).toBe(204);
  expect(outcome(await alice.get(at))).toEqual([404, 'SKILL_NOT_FOUND']);
  const { history } = (await alice.get(`${at}/revisions`)).json;
  expect(history.map(({ action, by, via }) => `${action} ${by} ${via}`)).toEqual([
    'delete alice rest',
    'edit alice rest',
    'create alice rest',
  ]);
  expect((await alice.post(`${at}/restore`, { version: 1 })).status).toBe(200);
  expect((await alice.get(at)).json.skill.body).toBe('One.\n');
  expect((await alice.post(`${at}/delete`)).json.deleted).toBe(true);
  expect((await alice.post(`${at}/restore`)).status).toBe(200);
});

test('a repeated Idempotency-Key gets the first answer', async () => {
  const { alice } = await withSkill();
  const create = (name) =>
    alice.post('/v1/skills', { ...DEPLOY, name }, { 'idempotency-key': 'k', 'if-none-match': '*' });
  const [first, second] = await Promise.all([create('once'), create('once')]);
  expect([first.status, second.status, second.text]).toEqual([201, 201, first.text]);
  expect(outcome(await create('other'))).toEqual([400, 'INVALID_INPUT']);
});

test('pages are counted after shadowing, and the filters apply', async () => {
  const server = await teamServer();
  const root = await server.member('root', 'admin');
  for (const name of ['a', 'b', 'c']) {
    for (const scope of ['global', 'workspace', 'user']) await root.post('/v1/skills', { ...DEPLOY, name, scope });
  }
  await root.post('/v1/skills', { ...DEPLOY, name: 'd', scope: 'global' });
  const list = async (query) => {
    const { skills, next_offset } = (await root.get(`/v1/skills?${query}`)).json;
    return [skills.map(({ name, tier }) => `${name} ${tier}`), next_offset];
  };
  expect(await list('limit=2')).toEqual([['a user', 'b user'], 2]);
  expect(await list('limit=2&offset=2')).toEqual([['c user', 'd global'], null]);
  expect(await list('name=a&include_shadowed=true&include_global=false')).toEqual([['a user', 'a workspace'], null]);
  expect((await root.put('/v1/skills/b', { enabled: false })).json.skill.enabled).toBe(false);
  expect(await list('enabled=false&include_addenda=true')).toEqual([['b user'], null]);
  expect((await root.get('/v1/skills?limit=501')).status).toBe(400);
});

test('files keep their bytes, and are served so that a browser cannot run them', async () => {
  const { alice, at } = await withSkill();
  const image = randomBytes(300);
  await alice.put(`${at}/files/assets/caf%C3%A9%20100%25.png`, image, RAW);
  await alice.put(`${at}/files/page.html`, { content_b64: base64('<script>1</script>'), mime_type: 'text/html' });
  expect((await alice.get(`${at}/files/assets/caf%C3%A9%20100%25.png`)).bytes).toEqual(image);
  expect((await alice.get(`${at}/files`)).json.files[1]).toEqual({
    path: 'assets/café 100%.png',
    kind: 'asset',
    size_bytes: 300,
    content_hash: createHash('sha256').update(image).digest('hex'),
    mime_type: 'image/png',
    executable: false,
  });
  expect((await alice.get(`${at}/files/page.html`)).headers).toMatchObject({
    'content-type': 'text/plain; charset=utf-8',
    'content-disposition': "attachment; filename*=UTF-8''page.html",
    'content-security-policy': "default-src 'none'; sandbox",
    'x-content-type-options': 'nosniff',
  });

  expect((await alice.remove(`${at}/files/page.html`)).status).toBe(204);
  expect(outcome(await alice.remove(`${at}/files/page.html`))).toEqual([404, 'RESOURCE_NOT_FOUND']);
  expect((await alice.get(`${at}/files/page.html?revision=3`)).text).toBe('<script>1</script>');
  for (const path of ['..%2Fout', 'a%5Cb', 'a%00b', '.git/config']) {
    expect(outcome(await alice.put(`${at}/files/${path}`, image, RAW))).toEqual([400, 'INVALID_INPUT']);
  }
});

test('the manifest gains frontmatter on the way out, and can be replaced', async () => {
  const { alice, at } = await withSkill();
  const { text, headers } = await alice.get(`${at}/manifest`);
  expect(text).toMatch(/^---\nname: "?deploy"?\ndescription: "?Deploys the shop."?\n---\n+One.\n$/);
  const next = skillText('deploy', 'Ships the shop.');
  const asMarkdown = { 'content-type': 'text/markdown', 'if-match': headers.etag };
  expect((await alice.put(`${at}/manifest`, next, asMarkdown)).json.skill.description).toBe('Ships the shop.');
  expect((await alice.put(`${at}/manifest`, next, asMarkdown)).status).toBe(412);
  expect((await alice.get(`${at}/manifest`)).text).toBe(next);
});

test('a bundle of several pages holds every file, in both formats', async () => {
  const { server, alice, at } = await withSkill();
  const files = { 'a.bin': randomBytes(1_500_000), [`${'long/'.repeat(30)}b.bin`]: randomBytes(1_500_000) };
  for (const [path, bytes] of Object.entries(files)) await alice.put(`${at}/files/${path}`, bytes, RAW);
  await alice.put(`${at}/files/scripts/run.sh?executable=true`, 'echo hi\n', RAW);

  const [header, ...lines] = (await alice.get(`${at}/bundle`)).text
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const { bundle_hash } = (await alice.get(`${at}/files`)).json;
  expect([header, lines.pop()]).toMatchObject([
    { type: 'header', skill_name: 'deploy', file_count: 4 },
    { type: 'footer', file_count: 4, bundle_hash },
  ]);
  expect(lines.every(({ type }) => type === 'file')).toBe(true);
  expect(lines.map(({ path }) => path)).toEqual(['SKILL.md', ...Object.keys(files), 'scripts/run.sh']);
  const out = server.folder('out');
  execFileSync('tar', ['-xzf', '-', '-C', out], { input: (await alice.get(`${at}/bundle?format=tar.gz`)).bytes });
  for (const { path, content_b64 } of lines) {
    expect(readFileSync(join(out, path), 'base64') === content_b64, path).toBe(true);
    if (files[path]) expect(files[path].toString('base64') === content_b64, path).toBe(true);
  }
  expect(statSync(join(out, 'scripts/run.sh')).mode & 0o100).toBe(0o100);
});

test('sync compares hashes, and uses a base when it is given one', async () => {
  const { alice, at } = await withSkill();
  const { bundle_hash, manifest_hash } = (await alice.get(`${at}/files`)).json;
  const action = async (body, path = at) => (await alice.post(`${path}/sync`, body)).json.action;
  expect(await action({ bundle_hash, manifest_hash })).toBe('in_sync');
  expect(await action({ manifest_hash: '' })).toBe('pull');
  expect(await action({ bundle_hash: 'x' })).toBe('conflict');
  expect(await action({ bundle_hash: 'x', base_hash: bundle_hash })).toBe('push');
  expect(await action({ bundle_hash: 'x', base_hash: 'x' })).toBe('pull');
  expect(await action({ bundle_hash: 'x' }, '/v1/skills/unknown')).toBe('push');
});

test('bad input gets our code and the right status', async () => {
  const { alice, at } = await withSkill();
  for (const body of ['{"name":', '[]', 'null', { ...DEPLOY, name: 'x', colour: 'red' }, { name: 'x' }]) {
    expect(outcome(await alice.post('/v1/skills', body))).toEqual([400, 'INVALID_INPUT']);
  }
  expect((await alice.post('/v1/skills', `\ufeff${JSON.stringify({ ...DEPLOY, name: 'marked' })}`)).status).toBe(201);
  expect(outcome(await alice.post('/v1/skills', { ...DEPLOY, name: 'none/x' }))).toEqual([404, 'GROUP_NOT_FOUND']);
  expect(outcome(await alice.put(at, { name: 'renamed' }))).toEqual([400, 'INVALID_INPUT']);
  expect(outcome(await alice.put(at, { body: 'x'.repeat(1_100_000) }))).toEqual([413, 'LIMIT_EXCEEDED']);
  expect(outcome(await alice.get('/v1/skills/%E0%A4%A'))).toEqual([404, 'SKILL_NOT_FOUND']);
  const wrongVerb = await alice.post(at, {});
  expect([wrongVerb.status, wrongVerb.headers.allow]).toEqual([405, 'GET, PUT, DELETE']);
  expect(outcome(await alice.get('/v2/skills'))).toEqual([404, 'NOT_FOUND']);
  expect((await alice.get(at)).json.skill.version).toBe(1);
});

test("a repeated read is never stale, and never another token's", async () => {
  const { server, alice } = await withSkill();
  const bob = await server.member('bob');
  await alice.post('/v1/skills', { ...DEPLOY, body: 'Hers.', scope: 'user' });
  const body = async (who) => (await who.get('/v1/skills/deploy')).json.skill.body.trim();
  expect([await body(alice), await body(alice), await body(bob)]).toEqual(['Hers.', 'Hers.', 'One.']);
  for (let round = 0; round < 20; round++) {
    await Promise.all([body(bob), bob.put('/v1/skills/deploy', { body: `${round}` }), body(bob)]);
    expect(await body(bob)).toBe(`${round}`);
  }
  expect((await bob.get('/v1/skills')).json.skills).toHaveLength(1);
  await server.cli(['skills', 'disable', 'deploy', '--workspace', 'ws-platform']);
  expect((await bob.get('/v1/skills')).json.skills).toEqual([]);
});

test('total_count is that of the whole list after shadowing, for each user, on every page', async () => {
  const { server, alice } = await withSkill();
  const bob = await server.member('bob');
  const files = Object.fromEntries(Array.from({ length: 600 }, (_, at) => [`s${at}/SKILL.md`, skillText(`s${at}`)]));
  await server.cli(['skills', 'push', server.folder('many', files), '--workspace', 'ws-platform']);
  const total = async (who, query) => (await who.get(`/v1/skills?${query}`)).json.total_count;
  expect(await total(alice, 'offset=9000')).toBe(601);
  for (const name of ['deploy', 'hers']) await alice.post('/v1/skills', { ...DEPLOY, name, scope: 'user' });
  for (const query of ['limit=7&offset=20', 'limit=1', 'offset=590', 'offset=9000']) {
    expect([await total(alice, query), await total(bob, query)], query).toEqual([602, 601]);
  }
  expect([await total(alice, 'include_shadowed=true'), await total(alice, 'name=none')]).toEqual([603, 0]);
});

test('total_count stays the length of the list through every kind of change', async () => {
  const { server, alice } = await withSkill();
  const [root, other] = await Promise.all([
    server.member('root', 'admin'),
    server.member('olga', 'admin', ['ws-other']),
  ]);
  function push(prefix, length, ...where) {
    const files = Array.from({ length }, (_, at) => [`${prefix}${at}/SKILL.md`, skillText(`${prefix}${at}`)]);
    return server.cli(['skills', 'push', server.folder(prefix, Object.fromEntries(files)), ...where]);
  }
  async function lengthOf(query, offset = 0) {
    const { skills, next_offset } = (await alice.get(`/v1/skills?limit=500&offset=${offset}&${query}`)).json;
    return next_offset === null ? offset + skills.length : lengthOf(query, next_offset);
  }
  const create = (who, name, more) => who.post('/v1/skills', { ...DEPLOY, name, ...more });
  const switchGroup = (enabled) => root.post('/v1/call/node.setEnabled', { ref: { groupId: 'extra' }, enabled });
  const each = (length, change) => Promise.all(Array.from({ length }, (_, at) => change(`s${at}`)));
  const changes = [
    ['a push', () => push('s', 100, '--workspace', 'ws-platform'), 101],
    ['names at both ends', () => Promise.all([create(alice, 'a'), create(alice, 'zz')]), 103],
    ['a global twin', () => create(root, 's50', { scope: 'global' }), 103],
    ['a switch', () => alice.put('/v1/skills/s70', { enabled: false }), 102],
    ['deleting, which uncovers the twin', () => each(60, (name) => alice.remove(`/v1/skills/${name}`)), 43],
    ['a restore', () => alice.post('/v1/skills/s7/restore', {}), 44],
    ['another group', () => push('g', 70, '--scope', 'global', '--group', 'extra'), 114],
    ['its switch', () => switchGroup(false), 44],
    ['its title', () => root.put('/v1/groups/extra', { name: 'Spare' }), 44],
    ['switching it on', () => switchGroup(true), 114],
    ['and off again', () => switchGroup(false), 44],
    ['a skill elsewhere', () => create(other, 'lent'), 44],
    ['a share', () => other.post('/v1/call/workspace.share', { with: 'ws-platform' }), 45],
    ['more changes than are remembered', () => push('m', 2100, '--workspace', 'ws-platform'), 2145],
  ];
  for (const [what, change, expected] of changes) {
    await Promise.all([change(), alice.get('/v1/skills')]);
    expect((await alice.get('/v1/skills')).json.total_count, what).toBe(expected);
    for (const query of ['enabled=false', 'include_shadowed=true', 'include_global=false', 'name=s50']) {
      expect((await alice.get(`/v1/skills?${query}`)).json.total_count, `${what}: ${query}`).toBe(
        await lengthOf(query),
      );
    }
  }
});

test('a pushed skill is itself changed by its id, and overridden by its name', async () => {
  const server = await teamServer();
  const alice = await server.member('alice');
  const dir = server.folder('skills', { 'deploy/SKILL.md': skillText('deploy', 'Deploys.', 'Pushed.') });
  await server.cli(['skills', 'push', dir, '--workspace', 'ws-platform']);
  const at = `/v1/skills/${(await alice.get('/v1/skills/deploy')).json.skill.id}`;
  const state = async (path) => {
    const { source_mode, body } = (await alice.get(path)).json.skill;
    return [source_mode, body.trim()];
  };
  expect((await alice.put(at, { body: 'By id.' })).headers.location).toBe(at);
  await server.run(['skills', 'push', dir, '--workspace', 'ws-platform']);
  expect(await state(at)).toEqual(['mirrored', 'By id.']);
  await alice.put('/v1/skills/deploy', { body: 'By name.' });
  await alice.put(`${at}/files/notes.md`, 'Notes.', RAW);
  expect([await state(at), await state('/v1/skills/deploy')]).toEqual([
    ['mirrored', 'By id.'],
    ['server', 'By name.'],
  ]);
});

test('switching makes no copy, and reaches every workspace although this one has it off', async () => {
  const server = await teamServer();
  const [root, mia] = await Promise.all([server.member('root', 'admin'), server.member('mia', 'read', ['ws-mobile'])]);
  await root.post('/v1/skills', { ...DEPLOY, scope: 'global', source_mode: 'mirrored' });
  expect((await root.put('/v1/skills/deploy', { enabled: false, expectedVersion: 7 })).status).toBe(409);
  const { skill } = (await root.put('/v1/skills/deploy', { enabled: false, expectedVersion: 1 })).json;
  expect(skill).toMatchObject({ enabled: false, source_mode: 'mirrored' });
  expect((await mia.get('/v1/skills/deploy')).json.skill.enabled).toBe(true);
  await root.put('/v1/skills/deploy', { enabled: false, scope: 'global' });
  expect((await mia.get('/v1/skills/deploy')).json.skill.enabled).toBe(false);
});
