import { execFileSync, spawnSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { buildVersion } from '../support/builds.ts';
import { DIST, ROOT, sandbox } from '../support/sandbox.ts';
import { has, pushSkills, skillNames, standInManagers, storeOf } from './support.ts';

const AWKWARD_HOME = `my 100%h "$HOME" it's <&> \\ é`;
const PLIST_AS_JSON = 'import json, plistlib, sys; print(json.dumps(plistlib.loads(sys.stdin.buffer.read())))';

const install = (box, manager, ...flags) => box.cli(['service', 'install', '--manager', manager, ...flags]);
const isManaged = (pid) => execFileSync('ps', ['-ww', '-o', 'command=', '-p', String(pid)]).includes('--service');
const pidOf = async (box) => (await box.cli(['start'])).pid;

function verify(box, files, env = {}) {
  const settings = { env: { ...box.env, XDG_RUNTIME_DIR: box.folder('run'), ...env }, encoding: 'utf8' } as const;
  return spawnSync('systemd-analyze', ['--user', 'verify', '--recursive-errors=no', ...files], settings);
}

describe.skipIf(!has('systemd-analyze'))('systemd reads', () => {
  test('the shipped units', () => {
    const folder = join(ROOT, 'systemd');
    const units = readdirSync(folder).map((name) => join(folder, name));
    expect(verify(sandbox(), units)).toMatchObject({ status: 0, stderr: '' });
  });

  test.each(['.skillgesture', AWKWARD_HOME])('the units for the home %s', async (homeName) => {
    const box = sandbox({ homeName });
    const { files } = await install(box, 'systemd', '--dry-run');
    expect(readdirSync(box.userHome)).toEqual([]);
    const folder = box.folder('units', Object.fromEntries(files.map(({ path, text }) => [basename(path), text])));
    const units = readdirSync(folder).map((name) => join(folder, name));
    expect(verify(box, units)).toMatchObject({ status: 0, stderr: '' });
    expect(verify(box, units, { SYSTEMD_LOG_LEVEL: 'debug' }).stdout).toContain(
      `RequiresMountsFor: ${box.home}/daemon.sock`,
    );
  });

  test('a unit whose Node has a quote in its path', async () => {
    const box = sandbox();
    const node = join(box.folder("o'brien"), 'node');
    symlinkSync(process.execPath, node);
    // Node resolves a link to itself, and a copy of a dynamically linked Node does not run.
    const preload = `data:text/javascript,process.execPath=${encodeURIComponent(JSON.stringify(node))}`;
    const args = [join(DIST, 'skillgesture.js'), 'service', 'install', '--manager', 'systemd', '--dry-run', '--json'];
    const { files } = JSON.parse(
      execFileSync(node, ['--import', preload, ...args], { env: box.env, encoding: 'utf8' }),
    );
    expect(JSON.stringify(files)).toContain('brien');
    const folder = box.folder('units', Object.fromEntries(files.map(({ path, text }) => [basename(path), text])));
    expect(verify(box, [join(folder, 'skillgesture.service')])).toMatchObject({ status: 0, stderr: '' });
  });
});

test.skipIf(!has('python3'))('the plist parses, as shipped and as filled in', async () => {
  const parse = (input) => JSON.parse(execFileSync('python3', ['-c', PLIST_AS_JSON], { input, encoding: 'utf8' }));
  expect(parse(readFileSync(join(ROOT, 'launchd/dev.skillgesture.daemon.plist'))).Label).toBe(
    'dev.skillgesture.daemon',
  );
  const box = sandbox({ homeName: AWKWARD_HOME });
  box.env.NODE_EXTRA_CA_CERTS = '/etc/a&b.pem';
  const { name, files } = await install(box, 'launchd', '--dry-run');
  expect(parse(files[0].text)).toMatchObject({
    Label: name,
    ProgramArguments: [expect.any(String), join(DIST, 'skillgestured.js'), '--service', '--home', box.home],
    KeepAlive: { SuccessfulExit: false },
    EnvironmentVariables: { NODE_EXTRA_CA_CERTS: '/etc/a&b.pem' },
  });
});

test('a home with a line break is refused, not written into a unit', async () => {
  const result = await sandbox({ homeName: 'a\nExecStartPre=x' }).run(['service', 'install', '--dry-run']);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('control character') });
});

test.each(['service install --dry-run', 'restore backup.tar.gz'])(
  '%s says so if the home is a file',
  async (command) => {
    for (const home of [join(ROOT, 'package.json'), join(ROOT, 'package.json', 'inside')]) {
      const result = await sandbox().run(['--home', home, ...command.split(' ')]);
      expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('is not a folder') });
    }
  },
);

describe.for(['systemd', 'launchd'])('under %s', (manager) => {
  const it = test.skipIf(manager === 'systemd' && !has('systemd-socket-activate'));
  function managed(options = {}) {
    const box = sandbox(options);
    return { box, ...standInManagers(box) };
  }

  it('install takes over, stop and status start nothing, and an agent wakes the service', async () => {
    const { box } = managed({ homeName: AWKWARD_HOME });
    await pushSkills(box, 'kept');
    const agent = await box.agent();
    const { action, files } = await install(box, manager);
    expect(action).toBe('installed');
    const first = await pidOf(box);
    expect(isManaged(first)).toBe(true);
    expect((await install(box, manager)).action).toBe('unchanged');

    expect(await box.cli(['stop'])).toMatchObject({ stopped: true, pid: first });
    expect((await box.run(['status'])).code).toBe(3);
    expect((await box.cli(['stop'])).stopped).toBe(false);
    await expect.poll(box.daemonPids).toEqual([]);

    expect((await agent.ok('skills_list')).skills).toHaveLength(1);
    expect(box.daemonPids().map(isManaged)).toEqual([true]);
    expect((await box.cli(['doctor'])).findings).toContainEqual(
      expect.objectContaining({ check: 'service', level: 'ok' }),
    );

    expect((await box.cli(['service', 'uninstall'])).action).toBe('removed');
    expect(files.filter(({ path }) => existsSync(path))).toEqual([]);
    expect((await box.cli(['service', 'uninstall'])).action).toBe('absent');
    expect((await agent.ok('skills_list')).skills).toHaveLength(1);
    expect(box.daemonPids().map(isManaged)).toEqual([false]);
  });

  it('a deleted socket comes back through the manager', async () => {
    const { box } = managed();
    await install(box, manager);
    await pushSkills(box, 'kept');
    rmSync(join(box.home, 'daemon.sock'));
    await expect.poll(box.daemonPids).toEqual([]);
    expect(await skillNames(box)).toEqual(['kept']);
    expect(box.daemonPids().map(isManaged)).toEqual([true]);
  });

  it('a newer install elsewhere becomes the service’s daemon, and stays so', async () => {
    const { box } = managed();
    const newer = buildVersion(box, '99.0.0');
    await install(box, manager);
    await pushSkills(box, 'kept');
    expect(isManaged((await box.cli(['start'], { dist: newer })).pid)).toBe(true);
    expect((await box.cli(['status'])).version).toBe('99.0.0');
    await box.cli(['stop']);
    await expect.poll(box.daemonPids).toEqual([]);
    expect(isManaged(await pidOf(box))).toBe(true);
    expect((await box.cli(['status'])).version).toBe('99.0.0');
  });

  it('a damaged store is named to the caller, and restore brings the service back', async () => {
    const { box } = managed();
    await install(box, manager);
    await pushSkills(box, 'kept');
    await box.cli(['backup', 'library.tar.gz']);
    await box.cli(['stop']);
    writeFileSync(storeOf(box), '');
    expect(await box.run(['skills', 'list'])).toMatchObject({ code: 1, stderr: expect.stringContaining('is empty') });
    await box.cli(['restore', 'library.tar.gz']);
    expect(await skillNames(box)).toEqual(['kept']);
    expect(isManaged(await pidOf(box))).toBe(true);
  });

  it('a manager that refuses leaves nothing behind', async () => {
    const { box, state } = managed();
    const { files } = await install(box, manager, '--dry-run');
    writeFileSync(join(state, 'refuse'), manager === 'systemd' ? 'enable' : 'bootstrap');
    const result = await box.run(['service', 'install', '--manager', manager]);
    expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('was refused') });
    expect(files.filter(({ path }) => existsSync(path))).toEqual([]);
    expect(isManaged(await pidOf(box))).toBe(false);
  });
});

test('a home too long for a socket unit gets the service alone', async () => {
  const box = sandbox({ homeName: 'h'.repeat(150) });
  standInManagers(box);
  const { files } = await install(box, 'systemd');
  expect(files.map(({ text }) => text.includes('.socket'))).toEqual([false]);
  await pidOf(box);
  await box.cli(['stop']);
  expect(isManaged(await pidOf(box))).toBe(true);
});

test('when the manager has gone, agents start the daemon themselves and doctor says so', async () => {
  const box = sandbox();
  standInManagers(box);
  await install(box, 'launchd');
  await pidOf(box);
  await box.cli(['stop']);
  standInManagers(box, { running: false });
  expect(isManaged(await pidOf(box))).toBe(false);
  const finding = (await box.cli(['doctor'])).findings.find(({ check }) => check === 'service');
  expect(finding).toMatchObject({ level: 'warning', mend: expect.stringContaining('service install') });
});
