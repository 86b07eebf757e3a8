import { expect, test } from 'vitest';
import { readServers, serverSandbox, writeServers } from './support.ts';

const save = (file, command, API_KEY, HOST = 'home.invalid') =>
  writeServers(file, { k: { command, env: { API_KEY, HOST } } });

async function twoLinkedFiles() {
  const box = serverSandbox();
  const files = [box.elsewhere('first.json'), box.elsewhere('second.json')];
  for (const file of files) {
    save(file, 'one', 'old-key');
    await box.mcp(['push', file]);
  }
  const stored = async () => {
    const { command, env } = await box.revealed('k');
    return [command, env.API_KEY, env.HOST];
  };
  return { ...box, files, stored };
}

test.each(['sync', 'push', 'watch'])('%s of a second file keeps the key that the first rotated', async (command) => {
  const { mcp, files, stored } = await twoLinkedFiles();
  const [first, second] = files;
  save(first, 'one', 'new-key');
  await mcp(['push', first]);
  expect((await mcp(['sync', second])).actions).toEqual({ k: 'held' });
  for (const edit of ['two', 'three']) {
    save(second, edit, 'old-key');
    await mcp([command, second]);
    await expect.poll(stored).toEqual([edit, 'new-key', 'home.invalid']);
    expect((await mcp(['show', 'k'])).server.approved).toBe(command !== 'watch');
  }
  save(second, 'three', 'newest-key');
  await mcp([command, second]);
  await expect.poll(stored).toEqual(['three', 'newest-key', 'home.invalid']);
});

test("--prefer local keeps a rotated key beside an edit, and sends the file's when there is no edit", async () => {
  const { mcp, attempt, files, stored } = await twoLinkedFiles();
  const [first, second] = files;
  save(first, 'one', 'new-key');
  await mcp(['push', first]);
  save(second, 'two', 'old-key');
  expect((await attempt(['sync', second])).actions).toEqual({ k: 'conflict' });
  expect((await mcp(['sync', second, '--prefer', 'local'])).stdout).toContain('keeps its own API_KEY');
  expect(await stored()).toEqual(['two', 'new-key', 'home.invalid']);
  expect([(await mcp(['sync', second])).actions.k, readServers(second).k.env.API_KEY]).toEqual(['held', 'old-key']);
  await mcp(['push', second, '--prefer', 'local']);
  expect(await stored()).toEqual(['two', 'old-key', 'home.invalid']);
});

test("the file's key does not join a host that an agent chose", async () => {
  const { mcp, attempt, files, stored, fullAgent } = await twoLinkedFiles();
  const agent = await fullAgent();
  await mcp(['add', 'k', '-e', 'API_KEY=old-key', '-e', 'HOST=home.invalid', '--', 'one']);
  await mcp(['pull', '--output', files[0]]);
  await agent.ok('mcp_servers_save', { name: 'k', env: { API_KEY: '***', HOST: 'other.invalid' } });
  expect(await stored()).toEqual(['one', '${K_API_KEY}', 'other.invalid']);
  save(files[0], 'two', 'old-key');
  expect((await attempt(['push', files[0], '--prefer', 'local'])).actions).toEqual({ k: 'failed' });
  expect(await stored()).toEqual(['one', '${K_API_KEY}', 'other.invalid']);
  await mcp(['restore', 'k']);
  await mcp(['push', files[0], '--prefer', 'local']);
  expect(await stored()).toEqual(['two', 'old-key', 'home.invalid']);
});

test.each([
  ['approve', 'other.invalid'],
  ['restore', 'home.invalid'],
])('a new key neither undoes nor joins a pending host, and is sent after `mcp %s`', async (settle, host) => {
  const { mcp, attempt, run, files, stored } = await twoLinkedFiles();
  const [first, second] = files;
  save(first, 'one', 'old-key', 'other.invalid');
  await mcp(['watch', first]);
  await mcp(['unwatch', first]);
  save(second, 'one', 'new-key');
  const push = ['push', second, '--prefer', 'local'];
  const refused = await attempt(push);
  expect([refused.code, refused.stdout]).toEqual([1, expect.stringContaining('a change to HOST waits for approval')]);
  expect(await stored()).toEqual(['one', 'old-key', 'other.invalid']);
  expect((await run(['mcp', settle, 'k'])).stdout.includes('With a new value of: HOST\n')).toBe(settle === 'approve');
  await mcp(push);
  expect(await stored()).toEqual(['one', 'new-key', host]);
});

test('a new key keeps an approved host while another change is pending', async () => {
  const { mcp, files, stored } = await twoLinkedFiles();
  const [first, second] = files;
  save(first, 'one', 'old-key', 'other.invalid');
  await mcp(['push', first]);
  save(first, 'two', 'old-key', 'other.invalid');
  await mcp(['watch', first]);
  save(second, 'two', 'new-key');
  await mcp(['push', second, '--prefer', 'local']);
  expect(await stored()).toEqual(['two', 'new-key', 'other.invalid']);
});
