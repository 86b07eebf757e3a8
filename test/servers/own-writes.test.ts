import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readServers, serverSandbox, writeServers } from './support.ts';

const USER_CONFIG = ['--client', 'cursor', '--user-config'];

test('a sync into one scope does not copy what materialize wrote from another', async () => {
  const { mcp, file } = serverSandbox();
  await mcp(['add', 'mine', '--scope', 'user', '--env', 'API_KEY=example-key-123456', '--', 'mine']);
  await mcp(['materialize', '.']);
  expect((await mcp(['sync', file, '--scope', 'project'])).actions).toEqual({ mine: 'held' });
  expect((await mcp(['list'])).servers).toMatchObject([{ tier: 'user' }]);
  expect((await mcp(['push', file, '--scope', 'project'])).actions).toEqual({ mine: 'pushed' });
});

test("two projects share a user's config without taking each other's writes for edits", async () => {
  const { mcp, folder } = serverSandbox();
  const there = { cwd: folder('there') };
  const add = (name, command) => mcp(['add', name, '--scope', 'user', '--', command]);
  for (const name of ['a', 'b']) await add(name, 'first');
  for (const options of [{}, there]) await mcp(['sync', ...USER_CONFIG], options);
  await add('a', 'second');
  await mcp(['disable', 'b']);
  expect((await mcp(['sync', ...USER_CONFIG, '--prune'])).actions).toEqual({ a: 'pulled', b: 'removed' });
  await add('a', 'third');
  expect((await mcp(['sync', ...USER_CONFIG, '--prune'], there)).actions).toEqual({ a: 'pulled', b: 'pulled' });
});

test('an undo changes the file alone: no sync then rolls back a key or deletes a server', async () => {
  const { mcp, elsewhere, revealed } = serverSandbox();
  const file = elsewhere('config.json');
  const add = (name, key) => mcp(['add', name, '--env', `API_KEY=${key}`, '--', name]);
  await add('a', 'example-old-key');
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  for (const name of ['a', 'b']) await add(name, 'example-new-key');
  await mcp(['pull', '--output', file, '--reveal-secrets']);
  await mcp(['undo', file]);
  expect(readServers(file)).toMatchObject({ a: { env: { API_KEY: 'example-old-key' } } });
  await mcp(['sync', file, '--prune']);
  for (const name of ['a', 'b']) expect((await revealed(name)).env).toEqual({ API_KEY: 'example-new-key' });
});

test('an undo leaves the links of the entries that it does not change', async () => {
  const { mcp, elsewhere } = serverSandbox();
  const file = elsewhere('config.json');
  writeServers(file, { a: { command: 'first' } });
  await mcp(['add', 'b', '--', 'b']);
  expect((await mcp(['sync', file])).actions).toEqual({ a: 'pushed', b: 'pulled' });
  await mcp(['undo', file]);
  writeServers(file, { a: { command: 'second' } });
  expect((await mcp(['sync', file])).actions).toEqual({ a: 'pushed', b: 'pulled' });
});

test("what was written into one project's section says nothing of another's", async () => {
  const { mcp, folder, project, userHome } = serverSandbox();
  const [there, file] = [folder('there'), join(userHome, '.claude.json')];
  await mcp(['add', 'x', '--scope', 'local', '--', 'x']);
  await mcp(['pull', '--claude-local']);
  const { projects } = JSON.parse(readFileSync(file, 'utf8'));
  writeFileSync(file, JSON.stringify({ projects: { ...projects, [there]: projects[project] } }));
  expect((await mcp(['sync', '--claude-local'], { cwd: there })).actions).toEqual({ x: 'pushed' });
});
