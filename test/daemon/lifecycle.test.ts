import { spawn } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { buildVersion } from '../support/builds.ts';
import { DIST, ERAS, isAlive, ROOT, sandbox, writeFiles } from '../support/sandbox.ts';

const NEW_SKILL = { groupId: 'default', name: 'A skill', global: true };

test('start, status and stop are calm when repeated, and status starts nothing', async () => {
  const box = sandbox();
  expect(await box.run(['status', '--json'])).toMatchObject({ code: 3, json: { running: false } });
  expect(existsSync(box.home)).toBe(false);
  const { pid } = await box.cli(['start']);
  expect(await box.cli(['start'])).toMatchObject({ pid, started: false });
  expect(await box.cli(['status'])).toMatchObject({ running: true, pid, problems: [] });
  expect(statSync(box.home).mode & 0o777).toBe(0o700);
  expect(await box.cli(['stop'])).toMatchObject({ stopped: true });
  expect(await box.cli(['stop'])).toMatchObject({ stopped: false });
  expect((await box.run(['logs'])).stdout).toMatch(/listening.*\n.*stopping/s);
  expect((await box.run(['skills', 'lst'])).code).toBe(2);
});

test('12 daemons released together over a stale socket leave one', async () => {
  const box = sandbox();
  const barrier = `process.stdout.write('{}\\n'); require('fs').readSync(0, Buffer.alloc(1));`;
  const preload = join(
    box.folder('barrier', { 'wait.cjs': `require(${JSON.stringify(join(ROOT, 'node_modules/lmdb'))}); ${barrier}` }),
    'wait.cjs',
  );
  await box.cli(['start']);
  for (let round = 0; round < 3; round++) {
    await box.killDaemons();
    expect(existsSync(join(box.home, 'daemon.sock'))).toBe(true);
    const daemons = Array.from({ length: 12 }, () =>
      box.start('skillgestured.js', ['--home', box.home], { nodeArgs: ['--require', preload] }),
    );
    await Promise.all(daemons.map((daemon) => daemon.next()));
    for (const daemon of daemons) daemon.send('go');
    await expect.poll(() => daemons.filter(({ child }) => child.exitCode === 0).length).toBe(11);
    expect(box.daemonPids()).toEqual([(await box.cli(['status'])).pid]);
  }
});

test('20 shims started together share one daemon, and outlive it', async () => {
  const box = sandbox();
  const agents = await Promise.all(Array.from({ length: 20 }, (_, at) => box.agent({ era: ERAS[at % 2] })));
  await expect.poll(() => box.daemonPids()).toHaveLength(1);
  await agents[0].manage('skill.upsert', { ...NEW_SKILL, id: 'kept' });
  await box.killDaemons();
  for (const read of await Promise.all(agents.map((agent) => agent.ok('skill_read', { ref: 'kept' }))))
    expect(read.version).toBe(1);
  await expect.poll(() => box.daemonPids()).toHaveLength(1);
  expect((await box.cli(['status'])).agents).toHaveLength(20);
});

test('kill -9 under 8 writing agents loses no acknowledged write, and the same shims carry on', async () => {
  const box = sandbox();
  const agents = await Promise.all(Array.from({ length: 8 }, () => box.agent()));
  const acknowledged = [];
  const failures = new Set();
  let writing = true;
  const writers = agents.map(async (agent, at) => {
    for (let serial = 0; writing; serial++) {
      const id = `s-${at}-${serial}`;
      const result = await agent.call('skill_manage', {
        action: 'skill.upsert',
        data: { ...NEW_SKILL, id, markdown: id, expectedVersion: 0 },
      });
      if (result.ok) acknowledged.push(id);
      else failures.add(result.error.code);
    }
  });
  const moreWrites = (before = acknowledged.length) =>
    expect.poll(() => acknowledged.length).toBeGreaterThan(before + 60);
  for (let kill = 0; kill < 3; kill++) {
    await moreWrites();
    process.kill((await box.cli(['status'])).pid, 'SIGKILL');
  }
  await moreWrites();
  writing = false;
  await Promise.all(writers);
  // A write that had been replayed would have met its own expectedVersion as a conflict.
  expect([...failures]).toEqual(['OUTCOME_UNKNOWN']);
  const stored = new Set((await box.cli(['skills', 'list'])).skills.map(({ name }) => name));
  expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  for (const agent of agents)
    expect((await agent.ok('skill_read', { ref: acknowledged[0] })).markdown).toBe(`${acknowledged[0]}\n`);
});

test('of 8 agents racing with one expectedVersion, exactly one wins', async () => {
  const box = sandbox();
  const agents = await Promise.all(Array.from({ length: 8 }, () => box.agent()));
  for (let expectedVersion = 0; expectedVersion < 5; expectedVersion++) {
    const results = await Promise.all(
      agents.map((agent, at) =>
        agent.call('skill_manage', {
          action: 'skill.upsert',
          data: { ...NEW_SKILL, id: 'raced', markdown: `by ${at}`, expectedVersion },
        }),
      ),
    );
    expect(results.filter((result) => result.error?.code === 'VERSION_CONFLICT')).toHaveLength(7);
    const markdown = `by ${results.findIndex((result) => result.ok)}\n`;
    expect(await agents[0].ok('skill_read', { ref: 'raced' })).toMatchObject({
      markdown,
      version: expectedVersion + 1,
    });
  }
});

test('SIGTERM ends the daemon cleanly, and SIGHUP and reload drop no connection', async () => {
  const box = sandbox();
  const daemon = box.start('skillgestured.js', ['--home', box.home]);
  await new Promise((listening) => daemon.child.stdout.once('data', listening));
  await box.agent();
  const { agents } = await box.cli(['status']);
  daemon.child.kill('SIGHUP');
  await box.cli(['reload']);
  expect(await box.cli(['status'])).toMatchObject({ pid: daemon.child.pid, agents });
  daemon.child.kill('SIGTERM');
  expect(await daemon.exited).toEqual([0, null]);
  expect(existsSync(join(box.home, 'daemon.sock'))).toBe(false);
});

test('a shim answers what was piped in and exits, and also exits when its parent is killed', async () => {
  const box = sandbox();
  const request = { jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'skill_tree' } };
  const piped = await box.run([], { input: JSON.stringify(request) });
  expect(JSON.parse(JSON.parse(piped.stdout).result.content[0].text)).toMatchObject({
    ok: true,
    folders: [box.project],
  });

  const script = `console.log(require('child_process').spawn(process.execPath, [process.argv[1]]).pid)`;
  const parent = spawn(process.execPath, ['-e', script, join(DIST, 'skillgesture-shim.cjs')], { env: box.env });
  const shimPid = Number(await new Promise((done) => parent.stdout.once('data', done)));
  await expect.poll(async () => (await box.cli(['status'])).agents).toHaveLength(1);
  parent.kill('SIGKILL');
  await expect.poll(() => isAlive(shimPid)).toBe(false);
});

test('the next call works whichever of its files a killed daemon leaves', async () => {
  const box = sandbox();
  const agent = await box.agent();
  await agent.manage('skill.upsert', { ...NEW_SKILL, id: 'kept' });
  const leftovers = [['daemon.sock'], ['install.json'], ['start.lock', 'start.lock-lock'], ['store.mdb-lock']];
  for (let subset = 0; subset < 2 ** leftovers.length; subset++) {
    await box.killDaemons();
    for (const name of leftovers.filter((_, bit) => subset & (1 << bit)).flat())
      rmSync(join(box.home, name), { force: true });
    expect((await agent.ok('skill_read', { ref: 'kept' })).version).toBe(1);
  }
});

test('a client that died while starting the daemon holds nobody up for good', async () => {
  const box = sandbox();
  const marker = join(writeFiles(box.home, { starting: '' }), 'starting');
  expect(await box.cli(['start'])).toMatchObject({ started: true });
  expect(existsSync(marker)).toBe(false);
});

test('a long home finds one daemon, whatever TMPDIR and XDG_RUNTIME_DIR say', async () => {
  const box = sandbox({ homeName: `${'long folder é '.repeat(12)}/home` });
  const agent = await box.agent({ env: { TMPDIR: box.folder('tmp-a'), XDG_RUNTIME_DIR: box.folder('run-a') } });
  expect((await agent.ok('skill_tree')).folders).toEqual([box.project]);
  const status = await box.cli(['status'], { env: { TMPDIR: box.folder('tmp-b') } });
  expect(status.agents).toMatchObject([{ folder: box.project }]);
  expect(box.daemonPids()).toEqual([status.pid]);
  expect(readdirSync(box.home)).toContain('daemon.sock');
});

test('a newer client replaces an older daemon once, and an older one never downgrades it', async () => {
  const box = sandbox();
  const [older, newer] = [buildVersion(box, '0.9.0'), buildVersion(box, '0.10.0')];
  const status = () => box.cli(['status'], { dist: older });
  const oldAgent = await box.agent({ dist: older });
  await oldAgent.manage('skill.upsert', { ...NEW_SKILL, id: 'kept' });
  expect((await status()).version).toBe('0.9.0');
  const newAgent = await box.agent({ dist: newer });
  const { pid, version } = await status();
  expect(version).toBe('0.10.0');
  for (const agent of [oldAgent, newAgent, await box.agent({ dist: older }), await box.agent({ dist: newer })]) {
    await agent.ok('skill_read', { ref: 'kept' });
  }
  expect((await status()).pid).toBe(pid);
  await box.killDaemons();
  await oldAgent.ok('skill_read', { ref: 'kept' });
  expect((await status()).version).toBe('0.10.0');
});

test('a daemon that cannot start gives the agent and the CLI the cause', async () => {
  const box = sandbox();
  writeFileSync(box.home, 'a file');
  await expect(box.agent()).rejects.toThrow(/not a folder/);
  expect(await box.run(['skills', 'list'])).toMatchObject({ code: 1, stderr: expect.stringContaining('not a folder') });
});

test.runIf(process.platform === 'linux')("the daemon keeps none of the agent's keys", async () => {
  const box = sandbox();
  await box.agent({ env: { SOME_API_KEY: 'example-key' } });
  const environment = readFileSync(`/proc/${box.daemonPids()[0]}/environ`, 'utf8');
  expect(environment).toContain(box.userHome);
  expect(environment).not.toContain('example-key');
});

test('a shim that a launcher loads into its own process starts the daemon too', async () => {
  const box = sandbox();
  const script = `await import(${JSON.stringify(join(DIST, 'skillgesture-shim.cjs'))});`;
  const shim = box.start('launcher.mjs', [], { dist: box.folder('host', { 'launcher.mjs': script }) });
  shim.send({ id: 1, method: 'ping' });
  expect(await shim.next()).toMatchObject({ id: 1, result: {} });
});
