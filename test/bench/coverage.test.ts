import { execFile } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { beforeAll, expect, test } from 'vitest';
import { createProgram } from '../../cli/program.ts';
import { listTools } from '../../daemon/mcp/toolbox.ts';
import { ROUTES } from '../../daemon/team/http/routes/index.ts';
import { METHODS } from '../../protocol/methods.ts';
import { loadRuns } from './report/results.mjs';

let timed: string[];

/** A row is named after its interface and operation, with any remark after a comma: "CLI: skills push, remote". */
beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'sg-'));
  const results = join(folder, 'bench.json');
  const args = ['--quick', '--suite', 'tools,http,commands,embeddings,legacy,sync', '--results', results];
  try {
    await promisify(execFile)(process.execPath, [join(import.meta.dirname, 'main.mjs'), ...args]);
    timed = loadRuns(results).flatMap(({ rows }) => rows.map(({ name }) => name.split(',')[0]));
  } finally {
    rmSync(folder, { recursive: true });
  }
}, 240_000);

const commandsUnder = (parent) =>
  parent.commands.flatMap((command) =>
    command.commands.length === 0 ? command.name() : commandsUnder(command).map((rest) => `${command.name()} ${rest}`),
  );
const toolsAndActions = listTools('full').flatMap(
  ({ name, inputSchema }) => inputSchema.properties.action?.enum ?? name,
);

test.each([
  ['CLI', commandsUnder(createProgram())],
  ['Shim', toolsAndActions],
  ['/mcp', toolsAndActions.filter((name) => METHODS[name]?.access !== 'local')],
  ['REST', ROUTES.map(({ verb, path }) => `${verb} ${path}`)],
])('the benchmark times all that is declared for %s', (surface, declared) => {
  expect(declared).not.toEqual([]);
  expect(declared.filter((name) => !timed.includes(`${surface}: ${name}`))).toEqual([]);
});
