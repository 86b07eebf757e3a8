import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';

const GREET = {
  'SKILL.md': skillText('greet', 'Says hello.'),
  'scripts/greet': { data: '#!/bin/sh\necho "hello $(cat "$(dirname "$0")/names.txt")"\n', mode: 0o755 },
  'scripts/names.txt': 'world',
  'subskills/loudly/SKILL.md': skillText('loudly'),
};
const TARGET = { groupId: 'default', id: 'greet' };

describe.each(['pushed', 'ambient'])('a %s skill', (origin) => {
  async function setUp() {
    const box = sandbox();
    const dir = writeFiles(
      origin === 'pushed' ? join(box.root, 'greet') : join(box.project, '.claude/skills/greet'),
      GREET,
    );
    if (origin === 'pushed') await box.cli(['skills', 'push', dir, '--scope', 'global']);
    const agent = await box.agent({ args: ['--profile', 'full'] });
    return { box, agent, read: (input) => agent.ok('skill_read', { ref: 'greet', ...input }) };
  }

  test('has a path from which its script runs, sibling files and all', async () => {
    const { path } = await (await setUp()).read();
    expect(execFileSync(join(path, 'scripts/greet'), { cwd: '/', encoding: 'utf8' })).toBe('hello world\n');
    expect(Boolean(statSync(join(path, 'scripts/names.txt')).mode & 0o200)).toBe(origin === 'ambient');
  });

  test('keeps all the rest when an agent changes one field', async () => {
    const { agent, read } = await setUp();
    const { markdown, resources, scope } = await read();
    const stale = await agent.call('skill_manage', {
      action: 'skill.upsert',
      data: { ...TARGET, description: 'x', expectedVersion: 0 },
    });
    expect(stale.error.code).toBe('VERSION_CONFLICT');
    expect(await agent.manage('skill.upsert', { ...TARGET, description: 'Greets.', expectedVersion: 1 })).toMatchObject(
      { created: false },
    );
    const after = await read();
    expect(after).toMatchObject({
      description: 'Greets.',
      version: 2,
      markdown,
      resources,
      scope,
      subskills: ['loudly'],
    });
    expect(execFileSync(join(after.path, 'scripts/greet'), { encoding: 'utf8' })).toBe('hello world\n');

    await agent.ok('skills_save', { name: 'greet', body: 'New steps.', license: 'MIT' });
    const { skill } = await agent.ok('skills_get', { name: 'greet' });
    expect(skill).toMatchObject({
      description: 'Greets.',
      body: 'New steps.\n',
      source_mode: 'server',
      files: { length: 3 },
    });
    expect((await read()).markdown).toContain('license: "MIT"');
  });

  test('is back in one command after a bad edit', async () => {
    const { box, agent, read } = await setUp();
    const { catalogRevision: _, ...before } = await read();
    await agent.manage('skill.upsert', { ...TARGET, markdown: 'Ruined.', resources: [] });
    expect((await box.cli(['skills', 'history', 'greet'])).history).toMatchObject([
      { version: 2, by: 'owner', via: 'agent test-agent', changed: ['SKILL.md', 'scripts/greet', 'scripts/names.txt'] },
      { version: 1 },
    ]);
    expect((await box.run(['skills', 'diff', 'greet'])).stdout).toMatch(/^-Steps for greet\.\n\+Ruined\.$/m);
    await box.cli(['skills', 'restore', 'greet']);
    expect(await read()).toMatchObject(before);
    await box.cli(['skills', 'restore', 'greet', '2']);
    expect((await read()).markdown).toBe('Ruined.\n');
  });
});

test('every version, and a deleted skill, subskill or group, can be restored', async () => {
  const box = sandbox();
  const agent = await box.agent();
  const ref = { groupId: 'notes', skillId: 'plan' };
  const markdownOf = async (name) => (await agent.call('skill_read', { ref: name })).markdown;
  await agent.manage('group.upsert', { id: 'notes', name: 'Notes' });
  for (const markdown of ['one', 'two', 'three'])
    await agent.manage('skill.upsert', { groupId: 'notes', id: 'plan', name: 'Plan', global: true, markdown });
  expect(await agent.manage('node.restore', { ref, version: 1 })).toMatchObject({ version: 4, restoredFrom: 1 });
  expect(await markdownOf('plan')).toBe('one\n');
  expect((await agent.call('skill_manage', { action: 'node.restore', data: { ref, version: 9 } })).error.code).toBe(
    'VERSION_NOT_FOUND',
  );

  for (const markdown of ['good', 'bad'])
    await agent.manage('subskill.upsert', { ...ref, id: 'week', name: 'Week', markdown });
  await box.cli(['skills', 'restore', 'notes/plan/week']);
  expect(await markdownOf('plan/week')).toBe('good\n');
  await agent.manage('node.delete', { ref: { ...ref, subskillId: 'week' } });
  expect(await markdownOf('plan/week')).toBeUndefined();
  await box.cli(['skills', 'restore', 'notes/plan/week']);

  expect((await box.run(['skills', 'remove', 'notes', '--group'])).stderr).toContain('still holds skills');
  await box.cli(['skills', 'remove', 'plan']);
  await box.cli(['skills', 'remove', 'notes', '--group']);
  expect((await agent.ok('skill_tree')).groups).toEqual([]);
  await agent.manage('node.restore', { ref: { groupId: 'notes' } });
  await box.cli(['skills', 'restore', 'plan']);
  expect([await markdownOf('plan'), await markdownOf('plan/week')]).toEqual(['one\n', 'good\n']);
  expect((await agent.ok('skill_tree')).groups[0].name).toBe('Notes');
});

test('no result passes 32,000 characters, and the pages add up', async () => {
  const box = sandbox();
  const body = 'A "quoted" line, 周报 🌱.\n'.repeat(8000);
  const binary = Buffer.from(Array.from({ length: 100_001 }, (_, at) => at * 7));
  const files = { 'big/SKILL.md': skillText('big', 'Big.', body), 'big/data.bin': binary };
  for (let at = 0; at < 600; at++) {
    files[`big/references/a-rather-long-file-name-${at}.md`] = 'x';
    files[`skill-${at}/SKILL.md`] = skillText(`skill-${at}`, 'Long. '.repeat(60));
  }
  await box.cli(['skills', 'push', box.folder('many', files)]);
  const agent = await box.agent();
  async function pages(tool, input, sent, received) {
    const found = [await agent.ok(tool, input)];
    while (found.at(-1)[received]) found.push(await agent.ok(tool, { ...input, [sent]: found.at(-1)[received] }));
    expect(found.length).toBeGreaterThan(1);
    expect(Math.max(...found.map((page) => JSON.stringify(page).length))).toBeLessThanOrEqual(32_000);
    return found;
  }
  const inTree = (await pages('skill_tree', {}, 'cursor', 'nextCursor')).flatMap((page) =>
    page.groups[0].skills.map(({ id }) => id),
  );
  const inList = (await pages('skills_list', { limit: 500 }, 'offset', 'next_offset')).flatMap((page) =>
    page.skills.map(({ name }) => name),
  );
  expect(new Set(inList).size).toBe(601);
  expect(inTree).toEqual(inList);
  expect(
    (await pages('skill_read', { ref: 'big' }, 'offset', 'nextOffset')).map((page) => page.markdown).join(''),
  ).toBe(files['big/SKILL.md']);
  expect(
    (await pages('skills_get', { name: 'big' }, 'offset', 'nextOffset'))
      .map((page) => page.skill.body)
      .join('')
      .trim(),
  ).toBe(body.trim());
  expect(
    (await pages('skill_read', { ref: 'big' }, 'resourceOffset', 'nextResourceOffset')).flatMap(
      (page) => page.resources,
    ),
  ).toHaveLength(601);
  const parts = await pages('skills_get_file', { name: 'big', path: 'data.bin' }, 'offset', 'nextOffset');
  expect(Buffer.concat(parts.map((page) => Buffer.from(page.file.content, 'base64'))).equals(binary)).toBe(true);
  await pages('skill_read', { ref: 'big', maxChars: 25_000 }, 'offset', 'nextOffset');
  expect((await agent.ok('skill_read', { ref: 'big', maxChars: 1_000_000 })).markdown).toBe(files['big/SKILL.md']);
});
