import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { hashFiles, loadedFile } from '../../daemon/folders/files.ts';
import { PARCEL_TYPE, pack } from '../../daemon/team/parcel.ts';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { teamServer, WORKSPACE } from './team.ts';

const REMOTE = ['--remote', 'team'];
const deploy = (body) => ({ 'deploy/SKILL.md': skillText('deploy', 'Deploys.', body) });

async function homeOf(server, user) {
  const member = await server.member(user);
  const box = await member.laptop();
  const dir = box.folder('skills');
  const sync = (...args) =>
    box.run(['skills', 'sync', dir, '--auto-push', '--auto-pull', ...REMOTE, ...args, '--json']);
  return { ...box, member, dir, sync, read: (path = 'deploy/SKILL.md') => readFileSync(join(dir, path), 'utf8') };
}

test('two homes stay in step through a third, and a two-sided edit is a conflict', async () => {
  const server = await teamServer();
  const [alice, bob] = await Promise.all([homeOf(server, 'alice'), homeOf(server, 'bob')]);
  const image = randomBytes(5000);
  writeFiles(alice.dir, {
    ...deploy('One'),
    'deploy/logo.png': image,
    'deploy/empty': '',
    'deploy/run.sh': { data: 'true\n', mode: 0o755 },
  });
  expect([(await alice.sync()).code, (await bob.sync()).code]).toEqual([0, 0]);
  expect(readFileSync(join(bob.dir, 'deploy/logo.png'))).toEqual(image);
  expect(statSync(join(bob.dir, 'deploy/run.sh')).mode & 0o100).toBe(0o100);

  writeFiles(bob.dir, deploy('Two'));
  await bob.sync();
  await alice.sync();
  expect(alice.read()).toContain('Two');

  writeFiles(alice.dir, deploy('Hers'));
  writeFiles(bob.dir, deploy('His'));
  await alice.sync();
  const clash = await bob.sync();
  expect([clash.code, clash.json.changes]).toMatchObject([1, [{ action: 'conflict', reason: 'both-changed' }]]);
  expect(bob.read()).toContain('His');
  expect((await bob.cli(['skills', 'show', 'deploy', ...REMOTE])).skill.body).toContain('Hers');
  expect((await bob.sync('--prefer', 'local')).code).toBe(0);
  await alice.sync();
  expect(alice.read()).toContain('His');

  const { history } = await alice.cli(['skills', 'history', 'deploy', ...REMOTE]);
  expect(history.map(({ by }) => by)).toEqual(['bob', 'alice', 'bob', 'alice']);
  expect((await alice.cli(['skills', 'list'])).skills).toEqual([]);
});

test('many skills are pushed, materialized and pruned', async () => {
  const server = await teamServer();
  const [alice, bob] = await Promise.all([homeOf(server, 'alice'), homeOf(server, 'bob')]);
  for (let at = 0; at < 230; at++) writeFiles(alice.dir, { [`s${at}/SKILL.md`]: skillText(`s${at}`) });
  await alice.cli(['skills', 'push', alice.dir, ...REMOTE]);
  await bob.cli(['skills', 'materialize', bob.dir, ...REMOTE]);
  for (let at = 0; at < 230; at++) expect(bob.read(`s${at}/SKILL.md`)).toContain(`Steps for s${at}.`);
  rmSync(join(alice.dir, 's7'), { recursive: true });
  await alice.sync('--prune');
  expect((await bob.cli(['skills', 'list', ...REMOTE])).skills).toHaveLength(229);
  const global = await alice.run(['skills', 'push', alice.dir, '--scope', 'global', ...REMOTE]);
  expect([global.code, global.stdout + global.stderr]).toEqual([1, expect.stringContaining('admin')]);
});

test('a watch pushes to the remote, also after a restart', async () => {
  const alice = await homeOf(await teamServer(), 'alice');
  const body = async () => (await alice.member.get('/v1/skills/deploy')).json.skill?.body;
  writeFiles(alice.dir, deploy('One'));
  await alice.cli(['skills', 'watch', alice.dir, ...REMOTE]);
  writeFiles(alice.dir, deploy('Two'));
  await expect.poll(body, { timeout: 10_000 }).toContain('Two');
  await alice.killDaemons('SIGTERM');
  writeFiles(alice.dir, deploy('Three'));
  await alice.cli(['start']);
  await expect.poll(body, { timeout: 10_000 }).toContain('Three');
});

test('an unreachable server gives a clear error and changes nothing', async () => {
  const server = await teamServer();
  const alice = await homeOf(server, 'alice');
  writeFiles(alice.dir, deploy('One'));
  await alice.sync();
  writeFiles(alice.dir, deploy('Two'));
  await server.killDaemons();
  const commands = [['list'], ['remove', 'deploy'], ['pull', 'deploy'], ['materialize', 'out'], ['watch', alice.dir]];
  const results = await Promise.all(commands.map((args) => alice.run(['skills', ...args, ...REMOTE, '--json'])));
  for (const { code, json } of [...results, await alice.sync('--prune')]) {
    expect([code, json.error.code]).toEqual([1, 'REMOTE_UNREACHABLE']);
    expect(json.error.message).toContain(`team at ${server.url}`);
  }
  expect([readdirSync(alice.project), alice.read()]).toEqual([[], deploy('Two')['deploy/SKILL.md']]);
  await server.cli(['start']);
  expect((await alice.sync()).json.changes).toMatchObject([{ action: 'push', reason: 'changed' }]);
});

test('a remote is tried before it is stored, and its token is sealed', async () => {
  const server = await teamServer();
  const { token, id } = await server.member('dana', 'write', [WORKSPACE, 'ws-mobile']);
  const box = sandbox();
  const code = async (args, input) => (await box.run([...args, '--json'], { input })).json.error?.code;
  expect(await code(['remote', 'add', 'team', server.url], 'sg_wrong')).toBe('UNAUTHENTICATED');
  expect(await code(['skills', 'list', ...REMOTE])).toBe('NOT_FOUND');
  writeFiles(box.project, { token: Buffer.from(`\ufeff${token}\r\n`, 'utf16le') });
  await box.cli(['remote', 'add', 'team', `${server.url}/mcp`, '--token-file', 'token']);
  expect((await box.cli(['remote', 'list'])).remotes).toEqual([
    {
      name: 'team',
      url: server.url,
      libraryId: expect.any(String),
      user: 'dana',
      role: 'write',
      workspaces: [WORKSPACE, 'ws-mobile'],
    },
  ]);
  expect(readFileSync(join(box.home, 'store.mdb'), 'latin1').includes(token.slice(3))).toBe(false);

  const workspace = async (...args) => (await box.cli(['skills', 'list', ...REMOTE, ...args])).workspace;
  expect(await workspace()).toBe(WORKSPACE);
  await box.cli(['workspace', 'link', 'ws-mobile']);
  expect([await workspace(), await workspace('--workspace', WORKSPACE)]).toEqual(['ws-mobile', WORKSPACE]);
  await server.cli(['token', 'revoke', id]);
  expect(await code(['skills', 'list', ...REMOTE])).toBe('UNAUTHENTICATED');
  await box.cli(['remote', 'remove', 'team']);
  expect((await box.cli(['remote', 'list'])).remotes).toEqual([]);
});

test("a faulty server's names and paths never reach the disk, and a lost write is not sent again", async () => {
  const files = [{ path: '../../escaped', attachment: 0, executable: false }];
  const contentHash = hashFiles([loadedFile(files[0].path, Buffer.from('x'), false)]);
  const head = { workspace: 'w', user: '', group: 'default', name: 'deploy', source: 'server', contentHash };
  const answers = {
    me: { user: 'alice', role: 'write', workspaces: ['w'] },
    'registry.find': { head },
    'registry.files': { contents: [files], attachments: [Buffer.from('x')] },
    'registry.resolved': { skills: [{ ...head, name: '../escaped', description: '', subskills: [] }] },
  };
  let dropped = 0;
  const mock = createServer((request, response) => {
    const answer = answers[/[^/?]+(?=\?|$)/.exec(request.url)[0]];
    const { type, parts } = pack(answer ?? {});
    if (answer) return response.setHeader('content-type', type).end(Buffer.concat(parts));
    dropped++;
    request.socket.destroy();
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void mock.close());
  await once(mock, 'listening');
  const box = sandbox();
  await box.cli(['remote', 'add', 'team', `http://127.0.0.1:${mock.address().port}`], { input: 'sg_0' });

  const pull = await box.run(['skills', 'pull', 'deploy', ...REMOTE]);
  expect([pull.code, pull.stdout + pull.stderr]).toEqual([1, expect.stringContaining('not a path inside')]);
  expect((await box.run(['skills', 'materialize', 'out', ...REMOTE])).stderr).toContain('cannot be used');
  expect([readdirSync(box.project), existsSync(join(box.root, 'escaped'))]).toEqual([[], false]);
  const removal = await box.run(['skills', 'remove', 'deploy', ...REMOTE, '--json']);
  expect([removal.json.error.code, dropped]).toEqual(['OUTCOME_UNKNOWN', 1]);
});

test('the server checks what a push sends, and one bad skill does not stop the others', async () => {
  const alice = await (await teamServer()).member('alice');
  const change = (name, ...files) => ({
    key: { workspace: WORKSPACE, user: '', group: 'default', name, source: 'mirrored' },
    skill: { title: name, files: files.map(([path, attachment = 0]) => ({ path, attachment, executable: false })) },
  });
  const changes = [
    change('outside', ['SKILL.md'], ['../out']),
    change('headless', ['notes.md']),
    change('short', ['SKILL.md', 1]),
    change('good', ['SKILL.md']),
  ];
  const body = Buffer.concat(pack({ changes, attachments: [Buffer.from(skillText('good'))] }).parts);
  const push = (bytes) => alice.post('/v1/call/registry.write', bytes, { 'content-type': PARCEL_TYPE });
  for (const cut of [body.subarray(0, -1), body.subarray(0, 20)]) expect((await push(cut)).status).toBe(400);
  const { outcomes } = (await push(body)).json;
  expect(outcomes.map(({ error }) => error?.code)).toEqual([
    'INVALID_INPUT',
    'INVALID_FOLDER',
    'INVALID_INPUT',
    undefined,
  ]);
  expect((await alice.get('/v1/skills')).json.skills.map(({ name }) => name)).toEqual(['good']);
});

test('an edit that the token may not push holds up no other', async () => {
  const server = await teamServer();
  const [alice, root] = await Promise.all([homeOf(server, 'alice'), server.member('root', 'admin')]);
  await root.post('/v1/skills', { name: 'audit', description: 'Audits.', body: 'For all.', scope: 'global' });
  await root.post('/v1/skills', { name: 'news', description: 'News.', body: 'Fresh.' });
  await alice.cli(['skills', 'pull', 'audit', '--out', join(alice.dir, 'audit'), ...REMOTE]);
  writeFiles(alice.dir, { ...deploy('One'), 'audit/SKILL.md': skillText('audit', 'Audits.', 'Hers.') });
  const { code, json } = await alice.sync();
  expect([code, json.problems]).toMatchObject([1, [{ code: 'FORBIDDEN', file: join(alice.dir, 'audit') }]]);
  expect((await root.get('/v1/skills/deploy')).json.skill.body).toContain('One');
  expect([alice.read('news/SKILL.md'), alice.read('audit/SKILL.md')]).toEqual([
    expect.stringContaining('Fresh.'),
    expect.stringContaining('Hers.'),
  ]);
});

test('only admin makes a group by pushing to it', async () => {
  const server = await teamServer();
  const [alice, root] = await Promise.all([homeOf(server, 'alice'), server.member('root', 'admin')]);
  writeFiles(alice.dir, deploy('One'));
  const push = (box, group) => box.run(['skills', 'push', alice.dir, '--group', group, ...REMOTE]);
  const { code, stdout, stderr } = await push(alice, 'ops');
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('admin role to make the new group ops')]);
  expect((await root.post('/v1/call/skill.tree', { groupId: 'ops' })).json.error.code).toBe('GROUP_NOT_FOUND');
  await root.put('/v1/groups/ops', { name: 'Operations' });
  expect([(await push(alice, 'ops')).code, (await push(await root.laptop(), 'more')).code]).toEqual([0, 0]);
});

test('a new library at the old URL has deleted nothing', async () => {
  const old = await teamServer();
  const alice = await homeOf(old, 'alice');
  writeFiles(alice.dir, deploy('One'));
  await alice.sync();
  await old.cli(['http', 'disable']);
  const member = await (await teamServer(['--listen', old.listen])).member('alice');
  await alice.cli(['remote', 'add', 'team', old.url], { input: member.token });
  expect((await alice.sync('--prune')).json.changes).toMatchObject([{ action: 'push' }]);
  expect(alice.read()).toContain('One');
});

test("a watch does not follow a remote's name to another server", async () => {
  const [server, other] = await Promise.all([teamServer(), teamServer()]);
  const [alice, { token }] = await Promise.all([homeOf(server, 'alice'), other.member('alice')]);
  const add = (url, input) => alice.run(['remote', 'add', 'team', url], { input });
  writeFiles(alice.dir, deploy('One'));
  await alice.cli(['skills', 'watch', alice.dir, ...REMOTE]);
  await alice.cli(['remote', 'remove', 'team']);
  expect((await add(other.url, token)).stderr).toContain(`${alice.dir} is still watched`);
  expect((await add(server.url, alice.member.token)).code).toBe(0);
  await alice.cli(['remote', 'remove', 'team']);
  await alice.cli(['skills', 'unwatch', alice.dir]);
  expect((await add(other.url, token)).code).toBe(0);
});
