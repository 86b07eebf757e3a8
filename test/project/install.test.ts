import { execFile } from 'node:child_process';
import { cpSync, existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { describe, expect, test } from 'vitest';
import { ROOT, sandbox, skillText } from '../support/sandbox.ts';

// npm's own variables, as `npm test` sets them, would point these installs back at this checkout.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^npm_(package|lifecycle|config_(local_|global_)?prefix)/.test(name)),
);
const run = async (program, args, cwd) => (await promisify(execFile)(program, args, { cwd, env })).stdout.trim();

async function freshClone(box) {
  const clone = box.folder('clone');
  const files = (await run('git', ['ls-files', '--cached', '--others', '--exclude-standard'], ROOT)).split('\n');
  for (const file of files.filter((path) => existsSync(join(ROOT, path)))) cpSync(join(ROOT, file), join(clone, file));
  box.git(clone, 'init');
  box.git(clone, 'add', '.');
  box.git(clone, 'commit', '-m', 'Copy the project');
  return clone;
}

describe.runIf(process.env.SKILLGESTURE_TEST_INSTALL)('installed outside the checkout', () => {
  test.each([
    ['npm pack', async (clone) => [join(clone, (await run('npm', ['pack', '--silent'], clone)).split('\n').at(-1))]],
    ['a git URL', (clone) => ['--install-links', `git+file://${clone}`]],
  ])(
    'from %s, it serves a pushed skill',
    async (_, source) => {
      const box = sandbox();
      const [clone, prefix] = [await freshClone(box), box.folder('prefix')];
      await run('npm', ['install', '--global', '--prefix', prefix, ...(await source(clone))], box.root);
      rmSync(clone, { recursive: true });
      const skill = box.folder('greet', { 'SKILL.md': skillText('greet') });
      await promisify(execFile)(join(prefix, 'bin/skillgesture'), ['skills', 'push', skill, '--scope', 'global'], {
        env: box.env,
      });
      const agent = await box.agent({ dist: join(prefix, 'lib/node_modules/skillgesture/dist') });
      expect((await agent.ok('skills_search', { query: 'greet' })).skills).toMatchObject([{ ref: 'default/greet' }]);
      expect((await agent.ok('skill_read', { ref: 'greet' })).markdown).toBe(skillText('greet'));
    },
    600_000,
  );
});
