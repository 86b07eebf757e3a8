import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DIST, sandbox, writeFiles } from '../support/sandbox.ts';
import { flipByteOf, has, modeOf, pushSkills, standInManagers } from './support.ts';

const SHIM = join(DIST, 'skillgesture-shim.cjs');
const CONFIGS = {
  '.claude.json': '{\n  "theme": "dark",\n  "mcpServers": {\n    "other": { "command": "other" }\n  }\n}\n',
  '.codex/config.toml': '# mine\r\nmodel = "m"\r\n',
  '.config/opencode/opencode.jsonc':
    '{\n\t// mine\n\t"mcp": {\n\t\t"other": { "type": "local", "command": ["x"] },\n\t},\n}\n',
};

/** A machine with these client files, no client on its PATH, and no service manager. */
function machine(files = CONFIGS, options = {}) {
  const box = sandbox(options);
  box.env.PATH = box.folder('empty');
  standInManagers(box, { running: false });
  writeFiles(box.userHome, files);
  const read = (path) => readFileSync(join(box.userHome, path), 'utf8');
  const actions = async (...args) => {
    const { clients } = (await box.run(['setup', ...args, '--json'])).json;
    return Object.fromEntries(clients.map(({ client, action }) => [client, action]));
  };
  return { box, read, actions, claudeEntry: () => JSON.parse(read('.claude.json')).mcpServers.skillgesture };
}

describe('setup', () => {
  const all = (action) => ({ 'claude-code': action, codex: action, opencode: action });

  test('--remove works when the store is damaged, and leaves it alone', async () => {
    const { box, read, actions } = machine();
    await actions('--yes');
    await box.cli(['stop']);
    writeFileSync(join(box.home, 'store.mdb'), 'garbage');
    expect(await actions('--remove', '--yes')).toEqual(all('removed'));
    expect(read('.claude.json')).toBe(CONFIGS['.claude.json']);
    expect(readFileSync(join(box.home, 'store.mdb'), 'utf8')).toBe('garbage');
  });

  test("a client's title names it, and the entry to paste for another leads to this home", async () => {
    const { box, actions } = machine(CONFIGS, { homeName: 'elsewhere' });
    expect(await actions('Claude Code', 'VS Code', '--dry-run')).toEqual({ 'claude-code': 'added', vscode: 'added' });
    expect((await box.run(['setup', 'zed'])).stderr).toContain(JSON.stringify([SHIM, '--home', box.home]));
  });

  test('registers the clients found, changes nothing the second time, and --remove gives the files back', async () => {
    const { box, read, actions, claudeEntry } = machine();
    expect(await actions('--yes')).toEqual(all('added'));
    expect(claudeEntry()).toEqual({
      type: 'stdio',
      command: expect.stringMatching(/^\/.*node$/),
      args: [SHIM, '--client', 'claude-code'],
    });
    expect(await actions('--yes')).toEqual(all('unchanged'));
    expect(existsSync(join(box.home, 'models'))).toBe(false);
    expect(await actions('--remove', '--yes')).toEqual(all('removed'));
    for (const [path, text] of Object.entries(CONFIGS)) expect(read(path)).toBe(text);
    await expect.poll(box.daemonPids).toEqual([]);
  });

  test('a dry run, and a run with no terminal and no --yes, leave no trace', async () => {
    const { box, read, actions } = machine();
    expect(await actions('--dry-run')).toEqual(all('added'));
    expect(await box.run(['setup'])).toMatchObject({ code: 2, stderr: expect.stringContaining('--yes') });
    expect(readdirSync(box.userHome).sort()).toEqual(['.claude.json', '.codex', '.config']);
    for (const [path, text] of Object.entries(CONFIGS)) expect(read(path)).toBe(text);
  });

  test('finds a client by its program, follows its variables, and makes its file private', async () => {
    const { box } = machine({});
    writeFiles(join(box.root, 'bin'), { codex: { data: '#!/bin/sh\n', mode: 0o755 } });
    const { clients } = await box.cli(['setup', '--yes'], { env: { CODEX_HOME: join(box.root, 'moved') } });
    expect(clients).toMatchObject([{ client: 'codex', action: 'added', path: join(box.root, 'moved/config.toml') }]);
    expect(modeOf(clients[0].path)).toBe(0o600);
  });

  test.each(['.config/devin', '.codeium/windsurf'])('finds Windsurf by %s', async (folder) => {
    const { read, actions } = machine({ [`${folder}/other`]: '' });
    expect(await actions('--yes')).toEqual({ windsurf: 'added' });
    const { skillgesture } = JSON.parse(read(`${folder}/mcp_config.json`)).mcpServers;
    expect(skillgesture.args).toEqual([SHIM, '--client', 'windsurf']);
  });

  test('the entry for another home names it, and works as written', async () => {
    const { box, actions, claudeEntry } = machine(CONFIGS, { homeName: 'my "library"' });
    await pushSkills(box, 'kept');
    await actions('claude', '--yes');
    const agent = await box.agent({ args: claudeEntry().args.slice(1), env: { SKILLGESTURE_HOME: '' } });
    expect((await agent.ok('skills_list')).skills).toMatchObject([{ name: 'kept' }]);
    expect(await actions('--remove', '--yes', '--home', join(box.userHome, 'other'))).toEqual({
      'claude-code': 'left alone',
    });
  });

  test('mends the paths of an old entry, and keeps what the user added to it', async () => {
    const old = {
      command: '/gone/node',
      args: ['/gone/skillgesture-shim.cjs', '--profile=lean'],
      env: { A: '1' },
      timeout: 5,
    };
    const { actions, claudeEntry } = machine({ '.claude.json': JSON.stringify({ mcpServers: { skillgesture: old } }) });
    expect(await actions('--yes')).toEqual({ 'claude-code': 'updated' });
    expect(claudeEntry()).toMatchObject({
      args: [SHIM, '--client', 'claude-code', '--profile', 'lean'],
      env: old.env,
      timeout: 5,
    });
  });

  test('a broken file and a team server are left as they are, and the other clients are set up', async () => {
    const files = {
      ...CONFIGS,
      '.claude.json': '{\n"mcpServers": {\n',
      '.cursor/mcp.json': '{"mcpServers":{"skillgesture":{"url":"https://team.example/mcp"}}}',
    };
    const { box, read } = machine(files);
    const { code, stdout } = await box.run(['setup', '--yes']);
    expect(code).toBe(1);
    expect(stdout).toMatch(/\.claude\.json is not valid JSON at line \d/);
    expect(stdout).toMatch(/Cursor +left alone/);
    for (const path of ['.claude.json', '.cursor/mcp.json']) expect(read(path)).toBe(files[path]);
    expect(read('.codex/config.toml')).toContain(SHIM);
  });

  test('an unknown client gets the entry to paste', async () => {
    expect(await machine().box.run(['setup', 'emacs', '--yes'])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(SHIM),
    });
  });

  test.skipIf(process.platform === 'linux' && !has('systemd-socket-activate'))(
    '--yes takes the service, and --remove drops it',
    async () => {
      const box = sandbox();
      standInManagers(box);
      expect((await box.cli(['setup', 'codex', '--yes', '--no-service'])).service).toBeUndefined();
      expect((await box.cli(['setup', 'codex', '--yes'])).service.action).toBe('installed');
      expect((await box.cli(['setup', 'codex', '--yes', '--remove'])).service).toBeUndefined();
      expect((await box.cli(['setup', '--yes', '--remove'])).service.action).toBe('removed');
    },
  );

  test('a model that cannot be used is reported, with the clients set up all the same', async () => {
    const { box, read } = machine();
    const { code, stdout } = await box.run(['setup', '--yes', '--model', box.folder('no-model')]);
    expect({ code, stdout }).toMatchObject({ code: 1, stdout: expect.stringContaining('The model was not set up') });
    expect(read('.claude.json')).toContain(SHIM);
  });

  test.skipIf(process.platform !== 'linux' || !has('script'))('asks on a terminal', async () => {
    const { box, read } = machine();
    const command = `/bin/stty cols 200 rows 40; "${process.execPath}" "${join(DIST, 'skillgesture.js')}" setup`;
    const child = spawn('/usr/bin/script', ['-qec', command, '/dev/null'], { env: box.env, cwd: box.project });
    onTestFinished(() => void child.kill());
    let screen = '';
    child.stdout.on('data', (chunk) => {
      screen += chunk;
    });
    await expect.poll(() => screen).toContain('which clients?');
    child.stdin.write(' \r');
    await expect.poll(() => screen).toContain('embedding model');
    child.stdin.write('\r');
    expect((await once(child, 'exit'))[0]).toBe(0);
    expect(read('.claude.json')).toBe(CONFIGS['.claude.json']);
    expect(read('.codex/config.toml')).toContain(SHIM);
  });
});

describe('doctor', () => {
  async function faults(box) {
    const { code, json } = await box.run(['doctor', '--json']);
    expect(code).toBe(json.errors > 0 ? 1 : 0);
    return json.findings.filter(({ level }) => level !== 'ok');
  }
  const fault = (check, message, mend) =>
    expect.objectContaining({ check, message: expect.stringContaining(message), mend: expect.stringContaining(mend) });

  test('finds nothing after setup, having made every check', async () => {
    const { box } = machine();
    await box.cli(['setup', '--yes']);
    const { findings } = await box.cli(['doctor']);
    expect(findings.map(({ check, level }) => `${check} ${level}`)).toEqual(
      'home service store socket versions key watches claude-code codex opencode shim'
        .split(' ')
        .map((check) => `${check} ok`),
    );
  });

  test('names each fault with its mend', async () => {
    const { box, read } = machine();
    await box.cli(['setup', 'claude', 'codex', '--yes']);
    await pushSkills(box, 'fragile');
    const watched = box.folder('watched');
    await box.cli(['skills', 'watch', watched]);
    await flipByteOf(box, 'Steps for fragile');
    rmSync(watched, { recursive: true });
    rmSync(join(box.home, 'secret.key'));
    chmodSync(box.home, 0o755);
    writeFileSync(
      join(box.userHome, '.claude.json'),
      read('.claude.json').replace(SHIM, '/gone/skillgesture-shim.cjs'),
    );
    expect(await faults(box)).toEqual(
      expect.arrayContaining([
        fault('home', 'mode 755', `chmod 700 ${box.home}`),
        fault('store', 'default/fragile, version 1, has lost SKILL.md', 'skillgesture restore'),
        fault('key', 'is missing', 'Put the right one back'),
        fault('watches', watched, 'skills unwatch'),
        fault('claude-code', '/gone/skillgesture-shim.cjs', `setup claude-code --home ${box.home}`),
        fault('opencode', 'is not in', 'setup opencode'),
      ]),
    );
  });

  test('still speaks when the daemon cannot start', async () => {
    const { box } = machine({ '.skillgesture/store.mdb': { data: 'not a store'.repeat(999), mode: 0o600 } });
    expect(await faults(box)).toContainEqual(fault('store', 'is not a store', 'skillgesture restore'));
  });
});
