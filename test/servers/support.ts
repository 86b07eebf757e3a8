import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { sandbox } from '../support/sandbox.ts';

export const FIXTURE_SERVER = join(import.meta.dirname, 'fixture-server.mjs');

export const readServers = (file) => JSON.parse(readFileSync(file, 'utf8')).mcpServers;
export const writeServers = (file, mcpServers) => writeFileSync(file, `${JSON.stringify({ mcpServers }, null, 2)}\n`);

/** A sandbox with shorthands for the `mcp` commands. */
export function serverSandbox() {
  const box = sandbox();
  /** The result whether or not it succeeds, with each step as `name: action`. */
  async function attempt(args, options) {
    const result = await box.run(['--json', 'mcp', ...args], options);
    const steps = result.json.reports?.flatMap((report) => report.steps) ?? [];
    const actions = Object.fromEntries(steps.map(({ name, action }) => [name, action]));
    return { ...result, ...result.json, actions };
  }
  async function mcp(args, options) {
    const result = await attempt(args, options);
    if (result.code !== 0) throw new Error(`mcp ${args.join(' ')} failed: ${result.stdout}${result.stderr}`);
    return result;
  }
  return {
    ...box,
    attempt,
    mcp,
    file: join(box.project, '.mcp.json'),
    elsewhere: (name) => join(box.folder('elsewhere'), name),
    revealed: async (name) => (await mcp(['show', name, '--reveal-secrets'])).server,
    fullAgent: (options) => box.agent({ args: ['--profile', 'full'], ...options }),
  };
}
