import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { Client as ModernClient } from '@modelcontextprotocol/client';
import { StdioClientTransport as ModernTransport } from '@modelcontextprotocol/client/stdio';
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport as LegacyTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { expect, onTestFinished } from 'vitest';

export const ROOT = resolve(import.meta.dirname, '../..');
export const DIST = join(ROOT, 'dist');
export const ERAS = ['legacy', 'modern'];
/** Other people's test data, which stays out of the repository. Suites that need it skip without it. */
export const TEST_DATA = process.env.SKILLGESTURE_TEST_DATA;

export function skillText(name, description = `Explains ${name}.`, body = `Steps for ${name}.`) {
  return `---\nname: ${name}\ndescription: ${description}\n---\n\n${body}\n`;
}

/** Writes `{ path: content }` under `dir`. A content of `{ data, mode }` sets the mode. */
export function writeFiles(dir, files) {
  mkdirSync(dir, { recursive: true });
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), content.data ?? content, { mode: content.mode });
  }
  return dir;
}

/** False also for a process that has ended but that nobody has waited for. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return (
      process.platform !== 'linux' || !/^State:\s+Z.*^Threads:\s+1$/ms.test(readFileSync(`/proc/${pid}/status`, 'utf8'))
    );
  } catch {
    return false;
  }
}

/** A scratch HOME with a library and a project folder. All that it starts is ended when the test is. */
export function sandbox({ homeName = '.skillgesture' } = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), 'sg-')));
  const userHome = writeFiles(join(root, 'user'), {});
  const project = writeFiles(join(root, 'project'), {});
  const home = join(userHome, homeName);
  const env = { PATH: process.env.PATH, HOME: userHome, SKILLGESTURE_HOME: home };
  const closers = [];

  /** The daemons of this sandbox's home, found by their command line. */
  function daemonPids() {
    const lines = execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8' }).split('\n');
    return lines
      .filter((line) => line.includes('skillgestured') && line.includes(`--home ${root}/`))
      .map((line) => Number.parseInt(line, 10));
  }

  async function killDaemons(signal = 'SIGKILL') {
    const pids = daemonPids();
    for (const pid of pids.filter(isAlive)) process.kill(pid, signal);
    await expect.poll(() => pids.filter(isAlive), { interval: 10 }).toEqual([]);
  }

  onTestFinished(async () => {
    await Promise.allSettled(closers.map((close) => close()));
    await killDaemons();
    rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  });

  /** Runs the CLI. `json` is set when `--json` was given. */
  function run(args, options = {}) {
    const { cwd = project, dist = DIST, input = '' } = options;
    return new Promise((done) => {
      const settings = { cwd, env: { ...env, ...options.env }, maxBuffer: 2 ** 28 };
      execFile(process.execPath, [join(dist, 'skillgesture.js'), ...args], settings, (error, stdout, stderr) => {
        const json = args.includes('--json') && stdout ? JSON.parse(stdout) : undefined;
        done({ code: error ? error.code : 0, stdout, stderr, json });
      })
        .stdin.on('error', () => {})
        .end(input);
    });
  }

  /** Runs the CLI with `--json`, and expects it to succeed. */
  async function cli(args, options) {
    const result = await run([...args, '--json'], options);
    expect(result.code, result.stdout + result.stderr).toBe(0);
    return result.json;
  }

  /** A real MCP client on its own shim. `call` gives the parsed result; `ok` and `manage` also expect success. */
  async function agent(options = {}) {
    const { era = 'legacy', cwd = project, args = [], dist = DIST } = options;
    const launch = {
      command: process.execPath,
      args: [join(dist, 'skillgesture-shim.cjs'), ...args],
      cwd,
      env: { ...env, ...options.env },
      stderr: 'ignore',
    };
    const info = { name: 'test-agent', version: '1.0.0' };
    const client =
      era === 'modern'
        ? new ModernClient(info, { versionNegotiation: { mode: { pin: '2026-07-28' } } })
        : new LegacyClient(info);
    const transport = era === 'modern' ? new ModernTransport(launch) : new LegacyTransport(launch);
    closers.push(() => client.close());
    await client.connect(transport);
    async function call(name, input = {}) {
      const result = await client.callTool({ name, arguments: input });
      const parsed = JSON.parse(result.content[0].text);
      expect(Boolean(result.isError)).toBe(!parsed.ok);
      return parsed;
    }
    async function ok(name, input) {
      const result = await call(name, input);
      expect(result.error).toBeUndefined();
      return result;
    }
    return { client, pid: transport.pid, call, ok, manage: (action, data) => ok('skill_manage', { action, data }) };
  }

  /** Starts one of the executables as a child. `next()` gives its next line of output, parsed as JSON. */
  function start(executable, args = [], options = {}) {
    const settings = { cwd: options.cwd ?? project, env: { ...env, ...options.env } };
    const child = spawn(
      process.execPath,
      [...(options.nodeArgs ?? []), join(options.dist ?? DIST, executable), ...args],
      settings,
    );
    const exited = once(child, 'exit');
    closers.push(() => child.kill('SIGKILL') && exited);
    child.stdin.on('error', () => {});
    let lines: AsyncIterator<string>;
    return {
      child,
      exited,
      send: (message) =>
        child.stdin.write(
          `${typeof message === 'string' ? message : JSON.stringify({ jsonrpc: '2.0', ...message })}\n`,
        ),
      async next() {
        lines ??= createInterface({ input: child.stdout })[Symbol.asyncIterator]();
        return JSON.parse((await lines.next()).value);
      },
    };
  }

  /** Makes a folder under the sandbox, with these files. */
  const folder = (path, files = {}) => writeFiles(join(root, path), files);

  function git(cwd, ...args) {
    const identity = ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', '-c', 'init.defaultBranch=main'];
    return execFileSync('git', [...identity, ...args], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
  }

  return { root, userHome, home, project, env, run, cli, agent, start, folder, git, daemonPids, killDaemons };
}
