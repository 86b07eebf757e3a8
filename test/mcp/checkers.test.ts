import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer, request } from 'node:http';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { DIST, ERAS, sandbox, skillText, TEST_DATA } from '../support/sandbox.ts';

const CHECKERS = process.env.SKILLGESTURE_TEST_CHECKERS;
const canRun = CHECKERS && TEST_DATA && Number.parseInt(process.versions.node, 10) >= 22;

function check(box, program, args) {
  const options = { env: box.env, cwd: box.project, maxBuffer: 2 ** 28 };
  return promisify(execFile)(process.execPath, [join(CHECKERS, 'node_modules/.bin', program), ...args], options);
}

/** Every `stride`th public skill, and one of ours with files, a subskill and an id that is no valid name. */
async function libraryWith(stride) {
  const box = sandbox();
  const lines = gunzipSync(readFileSync(join(TEST_DATA, 'data/search/skills.jsonl.gz')))
    .toString()
    .trim()
    .split('\n');
  const files = Object.fromEntries(
    lines.filter((_, at) => at % stride === 0).map((line, at) => [`${at}/SKILL.md`, JSON.parse(line).text]),
  );
  const ours = {
    'a/SKILL.md': skillText('0 Menú'),
    'a/assets/a b.bin': Buffer.from([0, 255]),
    'a/subskills/x/SKILL.md': 'Bare.',
  };
  await box.run(['skills', 'push', box.folder('skills', { ...files, ...ours }), '--scope', 'global']);
  return { box, count: (await box.cli(['status'])).counts.skills };
}

describe.runIf(canRun)("the MCP project's own checkers", () => {
  test.each(ERAS)(
    'the inspector verifies every public skill, and the tool schemas, in the %s era',
    async (era) => {
      const { box, count } = await libraryWith(1);
      const inspect = (...args) =>
        check(box, 'mcp-inspector', [
          '--cli',
          process.execPath,
          join(DIST, 'skillgesture-shim.cjs'),
          '--protocol-era',
          era,
          ...args,
        ]);
      const limits = ['--skill-catalog-max-skills', '5000'];
      const { stdout, stderr } = await inspect('--method', 'skills/list', '--verify', ...limits);
      expect(count).toBeGreaterThan(2100);
      expect(stdout + stderr).toContain(`${count + 1} skills`);
      await inspect('--method', 'tools/list', '--strict');
    },
    300_000,
  );

  test.each(['enumeration', 'manifest', 'directory'])(
    'the conformance scenario sep-2640-skills-%s passes',
    async (scenario) => {
      const { box } = await libraryWith(30);
      const { url } = await box.cli(['http', 'enable', '--listen', '127.0.0.1:0', '--share-existing']);
      const { token } = await box.cli(['token', 'create', '--user', 'checker', '--workspace', 'checks']);
      // The suite cannot send a token, so this adds one.
      const proxy = createServer((incoming, outgoing) => {
        const headers = { ...incoming.headers, host: new URL(url).host, authorization: `Bearer ${token}` };
        const forward = (reply) => reply.pipe(outgoing.writeHead(reply.statusCode, reply.headers));
        incoming.pipe(
          request(`${url}/mcp`, { method: incoming.method, headers }, forward).on('error', () => outgoing.destroy()),
        );
      });
      await once(proxy.listen(0, '127.0.0.1'), 'listening');
      onTestFinished(() => proxy.close().closeAllConnections());
      const target = `http://127.0.0.1:${proxy.address().port}/mcp`;
      const { stdout } = await check(box, 'conformance', [
        'server',
        '--url',
        target,
        '--scenario',
        `sep-2640-skills-${scenario}`,
      ]);
      expect(stdout).toMatch(/Passed: ([1-9]\d*)\/\1, 0 failed/);
    },
  );
});
