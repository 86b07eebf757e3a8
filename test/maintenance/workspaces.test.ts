import { expect, test } from 'vitest';
import { sandbox, skillText } from '../support/sandbox.ts';

test('workspace share warns of a name that nothing has, and of a revocation that does nothing', async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('a', { 'SKILL.md': skillText('a') }), '--workspace', 'platform']);
  await box.cli(['token', 'create', '--user', 'bo', '--workspace', 'mobile', '--role', 'read']);
  const { current } = await box.cli(['workspace', 'list']);
  const warnings = async (...args) =>
    (await box.run(['workspace', 'share', ...args])).stdout.match(/^warning: .*/gm)?.join('\n');
  expect(await warnings('platform', 'mobile')).toBeUndefined();
  expect(await warnings('platform', current)).toBeUndefined();
  for (const typed of [
    ['platform', 'mobil'],
    ['platform', 'mobil'],
    ['mobil', 'platform'],
    ['mobile', '--workspace', 'mobil'],
  ]) {
    expect(await warnings(...typed)).toMatch(/^warning: No skill, link or token has the workspace mobil so far.*$/);
  }
  expect(await warnings('platform', 'mobil', '--revoke')).toBeUndefined();
  expect(await warnings('platform', 'moble', '--revoke')).toContain('platform was not shared with moble');
});
