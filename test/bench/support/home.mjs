import assert from 'node:assert/strict';
import { cpSync, existsSync, mkdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Agent } from './agent.mjs';
import { isRunning } from './footprint.mjs';
import { until } from './measure.mjs';
import { Peer } from './peer.mjs';
import { run, suiteFolder } from './scratch.mjs';

export const ROOT = resolve(import.meta.dirname, '../../..');
export const SHIM = join(ROOT, 'dist/skillgesture-shim.cjs');
const CLI = join(ROOT, 'dist/skillgesture.js');

/** A scratch user with a Skillgesture home and a project folder, reached through the built executables. */
export class Home {
  constructor(root = suiteFolder('home')) {
    this.user = join(root, 'user');
    this.project = join(root, 'project');
    this.path = join(this.user, '.skillgesture');
    this.searchIndex = join(this.path, 'cache/search-index');
    for (const folder of [this.user, this.project]) mkdirSync(folder);
    this.options = { cwd: this.project, env: { PATH: process.env.PATH, HOME: this.user } };
  }

  /** Another home with the same content. This one's daemon must be stopped. */
  copy() {
    const copy = new Home();
    cpSync(this.path, copy.path, { recursive: true });
    return copy;
  }

  /** Runs a command as a person does, and gives its `stdout` and `ms`. */
  command(args, options) {
    return run(process.execPath, [CLI, '--home', this.path, ...args], { ...this.options, ...options });
  }

  /** Runs a command with `--json`, and gives its `data` and `ms`. */
  async cli(args, options) {
    const { ms, stdout } = await this.command([...args, '--json'], options);
    return { ms, data: JSON.parse(stdout) };
  }

  agent({ era, args = [], cwd = this.project } = {}) {
    const shim = new Peer(process.execPath, [SHIM, '--home', this.path, ...args], { ...this.options, cwd });
    return new Agent(shim, era).open();
  }

  agents(count, options) {
    return Promise.all(Array.from({ length: count }, () => this.agent(options)));
  }

  async daemonPid() {
    const { pid } = (await this.cli(['status'])).data;
    assert(pid > 1, 'status names no daemon');
    return pid;
  }

  /** Waits for the indexing that follows a bulk write, which would disturb what is timed next. */
  async settle() {
    await this.cli(['skills', 'search', 'anything']);
    await until('the search index to be saved', () => existsSync(this.searchIndex), 120_000);
  }

  /** Settles once the daemon's process has gone. */
  async stop() {
    const { pid } = (await this.cli(['stop'])).data;
    if (pid) await until('the daemon to end', () => !isRunning(pid));
  }
}
