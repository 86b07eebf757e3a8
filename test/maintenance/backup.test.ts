import { randomBytes } from 'node:crypto';
import {
  cpSync,
  existsSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { flipByteOf, modeOf, pushSkills, skillNames, startHastyDaemon, storeOf } from './support.ts';

const SECRET = 'sk-live-0123456789abcdef';
const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);

async function withSecret(secret = SECRET) {
  const box = sandbox();
  const config = { mcpServers: { api: { command: 'api-server', env: { API_KEY: secret } } } };
  await box.cli([
    'mcp',
    'push',
    join(box.folder('config', { '.mcp.json': JSON.stringify(config) }), '.mcp.json'),
    '--scope',
    'global',
  ]);
  return box;
}
const revealed = async (box) => (await box.run(['mcp', 'show', 'api', '--reveal-secrets'])).stdout;

describe('backup and restore', () => {
  test('backup, restore and doctor count the skills and the MCP servers', async () => {
    const box = sandbox();
    await pushSkills(box, 'one', 'two');
    await box.cli(['mcp', 'add', 'docs', '--url', 'https://example.invalid/mcp']);
    for (const args of [['backup', 'b.tar.gz'], ['restore', 'b.tar.gz'], ['doctor']]) {
      expect((await box.run(args)).stdout).toMatch(/ 2 skills(,| and) 1 MCP server /);
    }
  });

  test('restore goes back under a connected agent, and what it replaced restores in turn', async () => {
    const box = sandbox();
    await pushSkills(box, 'early');
    const { file } = await box.cli(['backup', 'new folder/library.tar.gz']);
    expect(modeOf(file)).toBe(0o600);
    expect(readdirSync(join(box.project, 'new folder'))).toEqual(['library.tar.gz']);
    await pushSkills(box, 'later');
    const agent = await box.agent();
    const found = async () => (await agent.ok('skills_search', { query: 'later' })).skills.length;
    expect(await found()).toBe(1);

    const { replaced } = await box.cli(['restore', file]);
    expect(await skillNames(box)).toEqual(['early']);
    expect(await found()).toBe(0);
    await box.cli(['restore', replaced]);
    expect(await skillNames(box)).toEqual(['early', 'later']);
  });

  test('a backup made under writes holds every write acknowledged before it, and no later one out of turn', async () => {
    const box = sandbox();
    const agent = await box.agent({ args: ['--profile', 'full'] });
    await agent.manage('group.upsert', { id: 'g', name: 'G' });
    let acknowledged = 0;
    let writing = true;
    const writer = (async () => {
      for (; writing; acknowledged++) {
        const markdown = randomBytes(4000).toString('hex');
        await agent.manage('skill.upsert', {
          groupId: 'g',
          id: `s${acknowledged}`,
          name: 'S',
          description: 'd',
          global: true,
          markdown,
        });
      }
    })();
    await expect.poll(() => acknowledged).toBeGreaterThan(20);
    const before = acknowledged;
    const { file, skills } = await box.cli(['backup', 'busy.tar.gz']);
    writing = false;
    await writer;
    expect(skills).toBeGreaterThanOrEqual(before);
    const other = sandbox();
    await other.cli(['restore', file]);
    expect(await skillNames(other)).toEqual(Array.from({ length: skills }, (_, at) => `s${at}`).sort());
  });

  test('without the key, entries are whole but for their secrets, until the key is copied', async () => {
    const box = await withSecret();
    const { stdout } = await box.run(['backup', 'plain.tar.gz']);
    expect(stdout).toContain('does not hold the key file');
    const file = join(box.project, 'plain.tar.gz');
    const bytes = gunzipSync(readFileSync(file));
    for (const secret of [SECRET, readFileSync(join(box.home, 'secret.key'))])
      expect(bytes.includes(secret)).toBe(false);
    expect((await box.cli(['restore', file])).key).toBe('kept');
    expect(await revealed(box)).toContain(SECRET);

    const other = sandbox();
    expect((await other.cli(['restore', file])).key).toBe('missing');
    expect(JSON.stringify(await other.cli(['mcp', 'show', 'api']))).toMatch(/api-server.*API_KEY/);
    expect(await revealed(other)).not.toContain(SECRET);
    await other.cli(['setup', 'codex', 'claude', '--yes', '--no-service']);
    cpSync(join(box.home, 'secret.key'), join(other.home, 'secret.key'));
    expect(await revealed(other)).toContain(SECRET);
  });

  test.each([[['--with-key']], [[]]])(
    'restoring another home’s backup %j keeps the key that it displaces',
    async (flags) => {
      const [box, other] = [await withSecret(), await withSecret('sk-other-0123456789')];
      const { file, key } = await box.cli(['backup', 'b.tar.gz', ...flags]);
      expect(key).toBe(flags.length > 0 ? 'included' : 'left out');
      const { replaced } = await other.cli(['restore', file]);
      expect((await revealed(other)).includes(SECRET)).toBe(flags.length > 0);
      await other.cli(['restore', replaced]);
      expect(await revealed(other)).toContain('sk-other-0123456789');
    },
  );

  test('a library with no secret needs no key, though setup made one, and a plain tar of it restores', async () => {
    const [box, other] = [sandbox(), sandbox()];
    writeFiles(box.userHome, { '.claude.json': '{}' });
    await box.cli(['setup', 'claude', '--yes', '--no-service']);
    await pushSkills(box, 'moved');
    expect(readdirSync(box.home)).toContain('secret.key');
    const { file, key } = await box.cli(['backup', 'b.tar.gz']);
    expect(key).toBe('unused');
    writeFiles(other.project, { 'b.tar': gunzipSync(readFileSync(file)) });
    const locked = (await (await withSecret()).cli(['backup', 'locked'])).file;
    for (const before of [undefined, locked]) {
      if (before) expect((await other.cli(['restore', before])).key).toBe('missing');
      expect((await other.cli(['restore', 'b.tar'])).key).toBe('kept');
      expect(await other.cli(['doctor'])).toMatchObject({ errors: 0 });
    }
    expect(await skillNames(other)).toEqual(['moved']);
    await other.run(['mcp', 'add', 'api', '--env', `API_KEY=${SECRET}`, '--', 'api-server']);
    expect((await other.cli(['backup', 'c'])).key).toBe('left out');
  });

  test('a backup replaces an earlier one, and no other file', async () => {
    const box = sandbox();
    writeFiles(box.project, { 'notes.txt': 'mine', empty: '' });
    for (const name of ['b.tar.gz', 'b.tar.gz', 'empty']) await box.cli(['backup', name]);
    for (const name of ['notes.txt', '.', storeOf(box), 'notes.txt/b'])
      expect((await box.run(['backup', name])).code).toBe(1);
    expect(readFileSync(join(box.project, 'notes.txt'), 'utf8')).toBe('mine');
  });

  test('a name that cannot be meant makes no file, and a quoted ~ is the home directory', async () => {
    const box = sandbox();
    for (const name of ['', '-', 'new/']) expect((await box.run(['backup', name])).code).toBe(2);
    for (const name of ['secret.key', 'restore', 'service.json']) {
      expect((await box.run(['backup', join(box.home, name)])).stderr).toContain('for itself');
    }
    expect((await box.cli(['backup', '~/b.tar.gz'])).file).toBe(join(box.userHome, 'b.tar.gz'));
    await box.cli(['restore', '~/b.tar.gz']);
    expect(readdirSync(box.project)).toEqual([]);
  });

  test('a file that is no sound backup is refused, and the library stays', async () => {
    const box = sandbox();
    await pushSkills(box, 'kept');
    const good = readFileSync((await box.cli(['backup', 'good'])).file);
    const flipped = Buffer.from(good);
    flipped[good.length - 200] ^= 0xff;
    const files = {
      empty: '',
      text: 'hello',
      cut: good.subarray(0, -100),
      'no-checksum': good.subarray(0, -4),
      flipped,
    };
    writeFiles(box.project, { ...files, 'folder/store.mdb': 'x'.repeat(9000) });
    const { pid } = await box.cli(['status']);
    for (const name of [...Object.keys(files), 'folder', 'missing']) {
      expect(await box.run(['restore', name])).toMatchObject({
        code: 1,
        stderr: expect.stringContaining(join(box.project, name)),
      });
    }
    expect((await box.cli(['status'])).pid).toBe(pid);
    expect(readdirSync(box.home)).not.toContain('restore');
    expect(readdirSync(join(box.home, 'backups'))).toEqual([]);
  });

  test('a damaged library never overwrites a sound backup, and its own backup needs --force', async () => {
    const box = sandbox();
    await pushSkills(box, 'fragile', 'sturdy');
    const sound = readFileSync((await box.cli(['backup', 'b'])).file);
    await flipByteOf(box, 'Steps for fragile');
    expect((await box.run(['backup', 'b'])).code).toBe(1);
    expect(readFileSync(join(box.project, 'b')).equals(sound)).toBe(true);
    expect(await box.run(['backup', 'c'])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('default/fragile'),
    });
    expect(await box.run(['restore', 'c'])).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') });
    await box.cli(['restore', 'c', '--force']);
    expect((await box.cli(['skills', 'show', 'sturdy'])).skill.body).toContain('Steps for sturdy');
  });

  test('a restore that is cut off after the old store has moved is finished by the next start', async () => {
    const [box, other] = [sandbox(), sandbox()];
    await pushSkills(box, 'old');
    await pushSkills(other, 'restored');
    for (const each of [box, other]) await each.cli(['stop']);
    const kept = writeFiles(join(box.home, 'backups/replaced-1Z'), {});
    renameSync(storeOf(box), join(kept, 'store.mdb'));
    const plan = JSON.stringify({ keepAs: 'replaced-1Z', setKeyAside: false });
    writeFiles(join(box.home, 'restore'), { 'store.mdb': readFileSync(storeOf(other)), 'plan.json': plan });
    expect(await skillNames(box)).toEqual(['restored']);
    await box.cli(['restore', kept]);
    expect(await skillNames(box)).toEqual(['old']);
  });
});

describe('upkeep', () => {
  const oldName = (day) => `daily-2020-01-0${day}T000000.000Z.tar.gz`;
  const backups = (box) =>
    readdirSync(writeFiles(join(box.home, 'backups'), {}))
      .filter((name) => !name.startsWith('.'))
      .sort();

  function plantWeek(box) {
    const names = [1, 2, 3, 4, 5, 6, 7].map(oldName);
    const folder = writeFiles(join(box.home, 'backups'), Object.fromEntries(names.map((name) => [name, 'old'])));
    for (const name of names) utimesSync(join(folder, name), daysAgo(2), daysAgo(2));
    return names;
  }

  test('a daily backup waits for a change, keeps seven, and restores', async () => {
    const box = sandbox();
    await pushSkills(box, 'first');
    await startHastyDaemon(box);
    await expect.poll(() => backups(box)).toHaveLength(1);
    await box.cli(['stop']);
    rmSync(join(box.home, 'backups'), { recursive: true });
    const week = plantWeek(box);
    writeFiles(join(box.home, 'backups'), { 'mine.tar.gz': 'mine' });
    utimesSync(storeOf(box), daysAgo(3), daysAgo(3));
    await startHastyDaemon(box);
    await delay(1000);
    expect(backups(box)).toEqual([...week, 'mine.tar.gz']);

    await pushSkills(box, 'second');
    await expect.poll(() => backups(box)).toEqual([...week.slice(1), expect.stringMatching(/^daily-/), 'mine.tar.gz']);
    const made = backups(box);
    await pushSkills(box, 'third');
    await delay(500);
    expect(backups(box)).toEqual(made);
    await box.cli(['restore', join(box.home, 'backups', made[6])]);
    expect(await skillNames(box)).toEqual(['first', 'second']);
  });

  test('a damaged library pushes out no sound backup, and status says so', async () => {
    const box = sandbox();
    await pushSkills(box, 'fragile');
    await flipByteOf(box, 'Steps for fragile');
    const week = plantWeek(box);
    await startHastyDaemon(box);
    await expect.poll(async () => JSON.stringify((await box.cli(['status'])).problems)).toContain('default/fragile');
    await box.cli(['stop']);
    expect(backups(box)).toEqual([...week, expect.stringMatching(/^damaged-/)]);
  });

  test('the cache drops what is stale or past its size, and a read extracts it again', async () => {
    const box = sandbox();
    await box.cli(['skills', 'push', box.folder('tool', { 'SKILL.md': skillText('tool'), 'run.sh': 'echo hi' })]);
    const { path } = (await box.cli(['skills', 'show', 'tool'])).skill;
    const cache = join(box.home, 'cache/skills');
    for (const [name, days] of Object.entries({ fresh: 0, recent: 1, older: 2 })) {
      truncateSync(join(writeFiles(join(cache, name), { big: '' }), 'big'), 200 * 2 ** 20);
      utimesSync(join(cache, name), daysAgo(days), daysAgo(days));
    }
    utimesSync(path, daysAgo(40), daysAgo(40));
    await startHastyDaemon(box);
    await expect.poll(() => readdirSync(cache).sort()).toEqual(['fresh', 'recent']);
    expect((await box.cli(['skills', 'show', 'tool'])).skill.path).toBe(path);
    expect(readFileSync(join(path, 'run.sh'), 'utf8')).toBe('echo hi');
  });

  test('the log keeps three old files', async () => {
    const box = sandbox();
    const logs = join(box.home, 'logs');
    for (let round = 0; round < 5; round++) {
      await box.cli(['stop']);
      writeFileSync(join(writeFiles(logs, {}), 'daemon.log'), '\n'.repeat(6 * 2 ** 20));
      await box.cli(['start']);
      await expect
        .poll(() => existsSync(join(logs, 'daemon.log')) && statSync(join(logs, 'daemon.log')).size < 2 ** 20)
        .toBe(true);
    }
    expect(readdirSync(logs).sort()).toEqual(['daemon.log', 'daemon.log.1', 'daemon.log.2', 'daemon.log.3']);
  });
});
