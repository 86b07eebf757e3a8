import { execFileSync, spawn } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DIST, sandbox, writeFiles } from '../support/sandbox.ts';
import { has, pushSkills } from './support.ts';

const LINES = {
  'skillgesture doc': 'skillgesture doctor',
  'skillgesture skills show code-r': 'skillgesture skills show code-review',
  'skillgesture skills show default/de': 'skillgesture skills show default/deploy',
  'skillgesture backup x --with': 'skillgesture backup x --with-key',
  'skillgesture setup --profile=le': 'skillgesture setup --profile=lean',
  'skillgesture restore libr': 'skillgesture restore library.tar.gz',
};

async function machine() {
  const box = sandbox();
  await pushSkills(box, 'code-review', 'deploy');
  const data = `#!/bin/sh\nexec "${process.execPath}" "${join(DIST, 'skillgesture.js')}" "$@"\n`;
  box.env.PATH = `${box.folder('bin', { skillgesture: { data, mode: 0o755 } })}:${box.env.PATH}`;
  writeFiles(box.project, { 'library.tar.gz': '' });
  return box;
}

const canType = process.platform === 'linux' && has('script');

test.for([
  ['bash', 'bash --norc', ''],
  ['zsh', 'zsh -f', 'autoload -U compinit; compinit -u; '],
])('Tab completes in %s', async ([shell, command, preamble], { skip }) => {
  skip(!canType || !has(shell));
  const box = await machine();
  const child = spawn('script', ['-qec', command, '/dev/null'], {
    env: { ...box.env, TERM: 'dumb' },
    cwd: box.project,
  });
  onTestFinished(() => void child.kill('SIGKILL'));
  let screen = '';
  child.stdout.on('data', (chunk) => {
    screen += chunk;
  });
  child.stdin.write(`${preamble}bindkey -e; eval "$(skillgesture completion ${shell})"; echo ready$((1+1))\n`);
  await expect.poll(() => screen).toContain('ready2');
  for (const [typed, completed] of Object.entries(LINES)) {
    // Ctrl-A goes back to the start, to print the completed line instead of running it.
    child.stdin.write(`${typed}\t\x01echo got$((1+1)) \n`);
    await expect.poll(() => screen).toContain(`got2 ${completed}`);
  }
});

test.skipIf(!has('fish'))('fish completes', async () => {
  const box = await machine();
  for (const [typed, completed] of Object.entries(LINES)) {
    const script = `skillgesture completion fish | source; complete -C '${typed}'`;
    const output = execFileSync('fish', ['--no-config', '-c', script], {
      env: box.env,
      cwd: box.project,
      encoding: 'utf8',
    });
    expect(output.split(/[\t\n]/)[0]).toBe(completed.split(' ').at(-1));
  }
});

test('completing makes no home, and follows --home', async () => {
  const [box, other] = [sandbox(), await machine()];
  const offered = async (...words) => (await box.run(['completion', 'bash', '--', 'skillgesture', ...words])).stdout;
  expect(await offered('skills', 'show', '')).toBe('');
  expect(readdirSync(box.userHome)).toEqual([]);
  expect(await offered('--home', other.home, 'skills', 'explain', 'dep')).toBe('deploy\tExplains deploy.\n');
  expect((await box.run(['completion', 'csh'])).code).toBe(2);
});

test('workspaces and clients complete wherever they are named, and bash words are unquoted', async () => {
  const box = sandbox({ homeName: 'my home' });
  await box.cli(['skills', 'push', box.folder('a', { 'SKILL.md': 'Only here.' }), '--workspace', 'ws-x']);
  const offered = async (...words) =>
    (await box.run(['completion', 'bash', '--', 'skillgesture', ...words])).stdout.match(/^[^\t\n]+/gm) ?? [];
  for (const before of [[], ['other'], ['--with']]) {
    expect(await offered('workspace', 'share', ...before, 'ws')).toEqual(['ws-x']);
  }
  expect(await offered('mcp', 'push', '--client', 'cu')).toEqual(['cursor']);
  for (const home of [`"${box.home}"`, `'${box.home}'`, box.home.replaceAll(' ', '\\ ')]) {
    expect(await offered('skills', 'enable', '--home', home, '--workspace', '"ws-x"', '')).toEqual(['a']);
  }
  expect(await offered('skills', 'enable', '--workspace', 'ws-x', '--group', '')).toEqual([]);
});

test('of very many matches, those offered have no more in common than all do', async () => {
  const box = sandbox();
  const names = [...Array.from({ length: 260 }, (_, at) => `team-a-${1000 + at}`), 'team-b', 'tool', 'zé'];
  await pushSkills(box, ...names);
  await box.run(['skills', 'push', box.folder('go', { 'SKILL.md': '---\nname: vet\n---\nVet.\n' }), '--group', 'go']);
  await box.run(['skills', 'remove', 'team-a-1251']);
  const offered = async (word) => {
    const { stdout } = await box.run(['completion', 'bash', '--', 'skillgesture', 'skills', 'show', word]);
    return stdout.match(/^[^\t\n]+/gm) ?? [];
  };
  const first = names.slice(0, 201);
  expect(await offered('')).toEqual([...first, 'team-b', 'tool', 'vet']);
  expect(await offered('te')).toEqual([...first, 'team-b']);
  expect(await offered('default/te')).toEqual([...first, 'team-b'].map((name) => `default/${name}`));
  expect(await offered('team-a-125')).toEqual(names.slice(250, 260).toSpliced(1, 1));
  expect(await offered('g')).toEqual(['go/vet']);
  expect(await offered('go/x')).toEqual([]);
  expect(await offered('z')).toEqual(['zé']);
});
