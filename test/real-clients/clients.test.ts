import { execFile, execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { pushSkills } from '../maintenance/support.ts';
import { sandbox, writeFiles } from '../support/sandbox.ts';

/** The folder in which the clients are installed, about 1 GB. The suite is skipped without it. */
const FOLDER = process.env.SKILLGESTURE_REAL_CLIENTS && resolve(process.env.SKILLGESTURE_REAL_CLIENTS);
const PACKAGES = {
  claude: '@anthropic-ai/claude-code',
  codex: '@openai/codex',
  gemini: '@google/gemini-cli',
  opencode: 'opencode-ai',
};
/** A network namespace with nothing in it. The daemon's socket is a file, and stays within reach. */
const OFFLINE = ['--map-root-user', '--net'];
const TIMEOUT_MS = 180_000;

const binFolder = () => join(FOLDER, 'node_modules/.bin');

/** A user who has run `setup`, with a library away from the default place, so that the entries need `--home`. */
async function afterSetup() {
  const box = sandbox({ homeName: 'my library' });
  box.env.PATH = `${binFolder()}:${box.env.PATH}`;
  box.git(box.project, 'init');
  await pushSkills(box, 'release-notes');
  const { clients } = await box.cli(['setup', '--yes', '--no-service']);
  expect(clients.map(({ client }) => client)).toEqual(
    expect.arrayContaining(['claude-code', 'codex', 'gemini', 'opencode']),
  );
  // The clients have to start the daemon themselves.
  await box.cli(['stop']);
  const settings = { cwd: box.project, env: { PATH: box.env.PATH, HOME: box.userHome } };
  const run = (...command) =>
    new Promise<string>((done) => {
      execFile('unshare', [...OFFLINE, ...command], { ...settings, timeout: 90_000 }, (_, stdout, stderr) =>
        done(stdout + stderr),
      ).stdin.end();
    });
  return { box, run, settings };
}

/** Talks line-delimited JSON to a client. `until` gives the first message that fits. */
function converse(settings, ...command) {
  const child = spawn('unshare', [...OFFLINE, ...command], { ...settings, stdio: ['pipe', 'pipe', 'ignore'] });
  const exited = once(child, 'exit');
  onTestFinished(async () => void (child.kill() && (await exited)));
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  return {
    send: (message) => child.stdin.write(`${JSON.stringify(message)}\n`),
    async until(fits) {
      for (;;) {
        const message = JSON.parse((await lines.next()).value);
        if (fits(message)) return message;
      }
    },
  };
}

describe.skipIf(!FOLDER)('real clients, offline', { timeout: TIMEOUT_MS }, () => {
  beforeAll(() => {
    if (spawnSync('unshare', [...OFFLINE, 'true']).status !== 0) throw new Error('This suite needs `unshare --net`.');
    if (Object.keys(PACKAGES).every((program) => existsSync(join(binFolder(), program)))) return;
    writeFiles(FOLDER, { 'package.json': '{"private":true}' });
    execFileSync('npm', ['install', ...Object.values(PACKAGES)], { cwd: FOLDER });
  }, 900_000);

  test('their versions', async ({ annotate }) => {
    const { run } = await afterSetup();
    for (const program of Object.keys(PACKAGES)) {
      const [version] = /\d+\.\d+\.\d+/.exec(await run(program, '--version')) ?? [];
      expect(version).toBeDefined();
      await annotate(`${program} ${version}`);
    }
  });

  test('Claude Code connects, and loads a materialized skill', async () => {
    const { box, settings } = await afterSetup();
    await box.cli(['skills', 'materialize', '.claude/skills']);
    await box.cli(['stop']);
    const formats = ['--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'];
    const claude = converse(settings, 'claude', '--print', ...formats);
    claude.send({ type: 'user', message: { role: 'user', content: 'hello' } });
    const session = await claude.until(({ subtype }) => subtype === 'init');
    expect(session.skills).toContain('release-notes');
    const servers = async () => {
      claude.send({ type: 'control_request', request_id: 'status', request: { subtype: 'mcp_status' } });
      return (await claude.until(({ type }) => type === 'control_response')).response.response.mcpServers;
    };
    await expect.poll(servers).toMatchObject([{ name: 'skillgesture', status: 'connected' }]);
    expect((await servers())[0].tools.map(({ name }) => name)).toContain('skills_search');
  });

  test('Codex connects, and loads a materialized skill', async () => {
    const { box, settings } = await afterSetup();
    await box.cli(['skills', 'materialize', '.agents/skills']);
    await box.cli(['stop']);
    const codex = converse(settings, 'codex', 'app-server');
    const request = async (id, method, params) => {
      codex.send({ id, method, params });
      return (await codex.until((message) => message.id === id)).result;
    };
    await request(1, 'initialize', { clientInfo: { name: 'test', version: '1' } });
    codex.send({ method: 'initialized' });
    const server = (await request(2, 'mcpServerStatus/list', {})).data.find(({ name }) => name === 'skillgesture');
    expect(Object.keys(server.tools)).toContain('skills_search');
    const [{ skills }] = (await request(3, 'skills/list', { cwds: [box.project] })).data;
    expect(skills.map(({ name }) => name)).toContain('release-notes');
  });

  test('Gemini CLI connects, and loads a materialized skill', async () => {
    const { box, run } = await afterSetup();
    writeFiles(box.userHome, { '.gemini/trustedFolders.json': JSON.stringify({ [box.project]: 'TRUST_FOLDER' }) });
    expect(await run('gemini', 'mcp', 'list')).toMatch(/skillgesture.* Connected/);
    await box.cli(['skills', 'materialize', '.agents/skills']);
    expect(await run('gemini', 'skills', 'list')).toContain('Explains release-notes.');
  });

  test('OpenCode connects, and loads a materialized skill', async () => {
    const { box, run } = await afterSetup();
    expect(await run('opencode', 'mcp', 'list')).toMatch(/skillgesture \S*(?<!dis)connected/);
    await box.cli(['skills', 'materialize', '.agents/skills']);
    expect(await run('opencode', 'debug', 'skill')).toContain('Explains release-notes.');
  });

  test('each reads the MCP servers that materialize wrote for it', async () => {
    const { box, run } = await afterSetup();
    const trust = `\n[projects.${JSON.stringify(box.project)}]\ntrust_level = "trusted"\n`;
    writeFiles(box.userHome, {
      '.gemini/trustedFolders.json': JSON.stringify({ [box.project]: 'TRUST_FOLDER' }),
      '.codex/config.toml': trust,
    });
    const config = JSON.stringify({ mcpServers: { 'team-notes': { command: 'true', args: ['--notes'] } } });
    await box.cli(['mcp', 'push', join(box.folder('config', { '.mcp.json': config }), '.mcp.json')]);
    for (const program of Object.keys(PACKAGES)) {
      expect(await run(program, 'mcp', 'list'), program).not.toContain('team-notes');
      await box.cli(['mcp', 'materialize', '.', '--client', program]);
      expect(await run(program, 'mcp', 'list'), program).toContain('team-notes');
    }
  });
});
