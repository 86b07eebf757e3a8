import { spawnSync } from 'node:child_process';
import { closeSync, existsSync, openSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { DIST, sandbox } from '../support/sandbox.ts';
import { pushSkills } from './support.ts';

const CLI = join(DIST, 'skillgesture.js');

test('help and suggestions name every command, though a run builds only its own', async () => {
  const box = sandbox();
  const said = async (...args) => {
    const { stdout, stderr } = await box.run(args);
    return stdout + stderr;
  };
  expect(await said('--help', 'status')).toContain('doctor');
  expect(await said('skills', '--help', 'show')).toContain('materialize');
  expect(await said('help', 'skills')).toContain('materialize');
  expect(await said('skills', 'help', 'show')).toContain('skills show code-review');
  expect(await said('sklls', 'status')).toContain('Did you mean skills?');
  expect(await said('--json', 'skills', 'shw', 'list')).toContain('Did you mean show?');
  expect(await said('--home', 'stop', 'status')).toContain('No daemon is running for');
});

test('a light command does not load child_process', async () => {
  const box = sandbox();
  await pushSkills(box, 'deploy');
  const data = "process.on('exit', () => console.error(process.moduleLoadList.join()))";
  const preload = join(box.folder('preload', { 'list.cjs': data }), 'list.cjs');
  const { stdout, stderr } = spawnSync(process.execPath, ['-r', preload, CLI, 'skills', 'list'], {
    env: box.env,
    cwd: box.project,
    encoding: 'utf8',
  });
  expect(stdout).toContain('default/deploy');
  expect(stderr).toContain('NativeModule net');
  expect(stderr).not.toContain('child_process');
});

test.skipIf(!existsSync('/dev/full'))('output that cannot be written is a failure', () => {
  const full = openSync('/dev/full', 'w');
  const { status, stderr } = spawnSync(process.execPath, [CLI, 'completion', 'bash'], {
    env: sandbox().env,
    stdio: ['ignore', full, 'pipe'],
    encoding: 'utf8',
  });
  closeSync(full);
  expect([status, stderr]).toEqual([1, expect.stringContaining('no space left')]);
});
