import { execFileSync, spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdtempSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { open } from 'lmdb';
import { describe, expect, onTestFinished, test } from 'vitest';
import { isAlive, sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { flipByteOf, pushSkills, skillNames, storeOf } from './support.ts';

const upsert = (agent, id, markdown = 'Text.') =>
  agent.call('skill_manage', {
    action: 'skill.upsert',
    data: { groupId: 'default', id, name: id, description: 'd', global: true, markdown },
  });

async function editStore(path, edit) {
  const root = open({ path, noSubdir: true, maxDbs: 48 });
  edit(root);
  await root.close();
}

const mount = (folder) =>
  spawnSync('mount', ['-t', 'tmpfs', '-o', 'size=8m', 'skillgesture-test', folder]).status === 0;

function canMount() {
  const folder = mkdtempSync(join(tmpdir(), 'sg-'));
  const mounted = mount(folder) && spawnSync('umount', [folder]).status === 0;
  rmSync(folder, { recursive: true });
  return mounted;
}

describe.skipIf(!canMount())('a full disk', () => {
  function smallDisk() {
    const box = sandbox({ homeName: 'disk/home' });
    const disk = writeFiles(join(box.userHome, 'disk'), {});
    expect(mount(disk)).toBe(true);
    onTestFinished(() => void execFileSync('umount', ['-l', disk]));
    const filler = join(disk, 'filler');
    return {
      box,
      disk,
      fill: () => expect(() => writeFileSync(filler, Buffer.alloc(9 * 2 ** 20), { flag: 'a' })).toThrow('ENOSPC'),
      free: () => rmSync(filler),
    };
  }
  const isFull = { code: 1, stderr: expect.stringMatching(/disk .*is full/) };

  test('refuses writes by name, goes on reading, and recovers in the same daemon', async () => {
    const { box, disk, fill, free } = smallDisk();
    await box.cli([
      'skills',
      'push',
      box.folder('tool', { 'SKILL.md': skillText('tool'), 'run.sh': 'echo hi' }),
      '--scope',
      'global',
    ]);
    const agent = await box.agent();
    const { pid } = await box.cli(['status']);
    fill();
    const big = randomBytes(200_000).toString('hex');
    for (const result of await Promise.all(['a', 'b', 'c'].map((id) => upsert(agent, id, big)))) {
      expect(result.error).toMatchObject({ code: 'DISK_FULL', message: expect.stringContaining(box.home) });
    }
    const pushed = await box.run(['skills', 'push', box.folder('big', { 'SKILL.md': skillText('big', 'Big.', big) })]);
    expect([pushed.code, pushed.stdout + pushed.stderr]).toEqual([1, isFull.stderr]);
    expect((await agent.ok('skills_search', { query: 'tool' })).skills).toHaveLength(1);
    expect((await agent.ok('skills_get', { name: 'tool' })).skill.body).toContain('Steps for tool');
    expect(await box.run(['backup', join(disk, 'b.tar.gz')])).toMatchObject(isFull);
    await box.cli(['backup', 'elsewhere.tar.gz']);
    expect(await box.run(['restore', 'elsewhere.tar.gz'])).toMatchObject(isFull);
    expect((await box.run(['doctor'])).stdout).toMatch(/error +home +The disk .* is full/);

    free();
    expect((await upsert(agent, 'a', big)).ok).toBe(true);
    expect(await skillNames(box)).toEqual(['a', 'tool']);
    expect((await box.cli(['status'])).pid).toBe(pid);
    expect((await box.cli(['doctor'])).errors).toBe(0);
  });

  test('lets a daemon start, and serve what it has', async () => {
    const { box, fill } = smallDisk();
    await pushSkills(box, 'kept');
    await box.cli(['stop']);
    fill();
    expect(await skillNames(box)).toEqual(['kept']);
    expect((await box.cli(['status'])).running).toBe(true);
  });

  test('at the very first start is named, and leaves nothing that stops the next', async () => {
    const { box, disk, fill, free } = smallDisk();
    for (let pages = 0; pages < 14; pages++) {
      writeFileSync(join(disk, 'room'), Buffer.alloc(pages * 4096));
      fill();
      rmSync(join(disk, 'room'));
      const result = await box.run(['start']);
      if (result.code !== 0) expect(result, `${pages} pages`).toMatchObject(isFull);
      free();
      expect(await skillNames(box), `${pages} pages`).toEqual([]);
      await box.killDaemons();
      rmSync(box.home, { recursive: true });
    }
  });
});

describe('a store that cannot be used', () => {
  const DAMAGE = {
    empty: [(path) => truncateSync(path, 0), 'is empty'],
    'cut to a few bytes': [(path) => truncateSync(path, 100), 'is damaged'],
    'cut after its header': [(path) => truncateSync(path, 8192), 'is cut short'],
    'cut in half': [(path) => truncateSync(path, statSync(path).size / 2), /is cut short|is damaged/],
    garbage: [(path) => writeFileSync(path, 'garbage '.repeat(20_000)), 'is not a store'],
    'zeroed past its header': [(path) => writeFileSync(path, readFileSync(path).fill(0, 32_768)), 'damaged'],
    'another program’s': [
      (path) => {
        rmSync(path);
        return editStore(path, (root) => root.putSync('theirs', 1));
      },
      'is not a Skillgesture store',
    ],
  };

  test.each(Object.keys(DAMAGE))('%s: is refused untouched, and restore recovers', async (kind) => {
    const [damage, cause] = DAMAGE[kind];
    const box = sandbox();
    await pushSkills(box, ...Array.from({ length: 50 }, (_, at) => `s${at}`));
    const agent = await box.agent();
    await box.cli(['backup', 'b.tar.gz']);
    await box.cli(['stop']);
    await damage(storeOf(box));
    const damaged = readFileSync(storeOf(box));

    const { code, stderr } = await box.run(['skills', 'list']);
    expect(code).toBe(1);
    for (const part of [storeOf(box), cause, 'skillgesture restore']) expect(stderr).toMatch(part);
    expect((await agent.call('skills_list')).error.message).toMatch(cause);

    const { replaced } = await box.cli(['restore', 'b.tar.gz']);
    expect(readFileSync(join(replaced, 'store.mdb')).equals(damaged)).toBe(true);
    expect((await agent.ok('skills_list')).skills).toHaveLength(50);
  });

  test('from a newer version: is refused untouched, as a library and as a backup', async () => {
    const box = sandbox();
    await pushSkills(box, 'kept');
    await box.cli(['stop']);
    await editStore(storeOf(box), (root) => root.openDB({ name: 'meta', encoding: 'json' }).putSync('format', 2));
    const before = readFileSync(storeOf(box));
    const refused = { code: 1, stderr: expect.stringMatching(/newer version.*Upgrade Skillgesture/) };
    expect(await box.run(['skills', 'list'])).toMatchObject(refused);
    expect((await box.run(['doctor'])).stdout).toContain('newer version');
    expect(await sandbox().run(['restore', box.home])).toMatchObject(refused);
    expect(readFileSync(storeOf(box)).equals(before)).toBe(true);
  });

  test('with one flipped byte: that skill is refused, the others are served, and saving it again mends it', async () => {
    const box = sandbox();
    await pushSkills(box, 'fragile', 'sturdy');
    await flipByteOf(box, 'Steps for fragile');
    expect(await box.run(['skills', 'show', 'fragile'])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('damaged'),
    });
    const agent = await box.agent();
    expect((await agent.call('skill_read', { ref: 'fragile' })).error.code).toBe('STORE_CORRUPT');
    await box.cli(['skills', 'show', 'sturdy']);
    await box.cli(['skills', 'push', box.folder('again', { 'SKILL.md': skillText('fragile') })]);
    expect((await box.cli(['doctor'])).errors).toBe(0);
    expect((await agent.ok('skill_read', { ref: 'fragile' })).markdown).toBe(skillText('fragile'));
  });

  test('with one flipped byte late in a long file: that file is neither compared nor pulled', async () => {
    const box = sandbox();
    const push = (end) => {
      const files = { 'SKILL.md': skillText('long'), 'text.txt': `${'A line.\n'.repeat(300_000)}${end}\n` };
      return box.cli(['skills', 'push', box.folder('long', files)]);
    };
    await push('The first ending.');
    await push('The second ending.');
    expect((await box.cli(['skills', 'diff', 'long'])).diff).toContain('+The second ending.');
    await flipByteOf(box, 'The second ending.');
    for (const command of ['diff', 'pull']) {
      const { code, stdout, stderr } = await box.run(['skills', command, 'long']);
      expect([code, stdout + stderr], command).toEqual([1, expect.stringContaining('is damaged')]);
    }
  });

  test('an unreadable start lock is replaced', async () => {
    const box = sandbox();
    await pushSkills(box, 'kept');
    await box.cli(['stop']);
    for (const name of ['start.lock', 'start.lock-lock', 'store.mdb-lock', 'install.json', 'service.json']) {
      writeFileSync(join(box.home, name), Buffer.alloc(9000, 7));
    }
    expect(await skillNames(box)).toEqual(['kept']);
  });
});

describe('files deleted under the daemon', () => {
  test('the socket: one daemon is left, with every write', async () => {
    const box = sandbox();
    await pushSkills(box, 'before');
    const agent = await box.agent();
    const { pid } = await box.cli(['status']);
    rmSync(join(box.home, 'daemon.sock'));
    const [during] = await Promise.all([upsert(agent, 'during'), pushSkills(box, 'after')]);
    expect(during.ok).toBe(true);
    await expect.poll(() => isAlive(pid)).toBe(false);
    expect((await agent.ok('skills_list')).skills).toHaveLength(3);
    expect(box.daemonPids()).toHaveLength(1);
    expect((await box.run(['logs'])).stdout).toContain('its socket was deleted');
  });

  test.each(['.', 'store.mdb'])('%s in the home: no write is acknowledged into the void', async (name) => {
    const box = sandbox();
    await pushSkills(box, 'before');
    await box.cli(['backup', 'b.tar.gz']);
    const agent = await box.agent();
    const { pid } = await box.cli(['status']);
    rmSync(join(box.home, name), { recursive: true });
    const during = await upsert(agent, 'during');
    await expect.poll(() => isAlive(pid)).toBe(false);
    if (!during.ok) expect(during.error.message).toMatch(/deleted or replaced|outcome is unknown|group/);
    expect(await skillNames(box)).toEqual(during.ok ? ['during'] : []);
    await box.cli(['restore', 'b.tar.gz']);
    expect((await agent.ok('skills_list')).skills).toMatchObject([{ name: 'before' }]);
  });
});

test('a client that never reads its replies holds up only itself, and gets them all when it does', async () => {
  const box = sandbox();
  await box.cli([
    'skills',
    'push',
    box.folder('long', { 'SKILL.md': skillText('long', 'Long.', 'word '.repeat(5000)) }),
  ]);
  const other = await box.agent();
  const memory = async () => (await box.cli(['status'])).memoryBytes;
  await other.ok('skills_get', { name: 'long' });
  const before = await memory();

  const REQUESTS = 8000;
  const [deaf, abandoned] = [box.start('skillgesture-shim.cjs'), box.start('skillgesture-shim.cjs')];
  for (const shim of [deaf, abandoned]) {
    const clientInfo = { name: 'deaf', version: '1' };
    shim.send({ id: 0, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } });
    for (let id = 1; id <= REQUESTS; id++) {
      shim.send({ id, method: 'tools/call', params: { name: 'skills_get', arguments: { name: 'long' } } });
    }
  }
  await delay(2000);
  // The unread replies would come to 400 MB.
  expect((await memory()) - before).toBeLessThan(100 * 2 ** 20);
  await other.ok('skills_get', { name: 'long' });

  const answered = new Set();
  while (answered.size <= REQUESTS) answered.add((await deaf.next()).id);
  expect((await box.cli(['stop'])).stopped).toBe(true);
  await expect.poll(box.daemonPids).toEqual([]);
});
