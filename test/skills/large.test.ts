import { expect, test } from 'vitest';
import { sandbox, skillText } from '../support/sandbox.ts';

const range = (length, make) => Array.from({ length }, (_, at) => make(at));

async function pagesOf(fetch) {
  const pages = [await fetch(undefined)];
  while (pages.at(-1).nextCursor) pages.push(await fetch(pages.at(-1).nextCursor));
  for (const page of pages) expect(JSON.stringify(page).length).toBeLessThanOrEqual(32_000);
  return pages;
}

test('the pages of the tree name every subskill once', async () => {
  const box = sandbox();
  const ids = range(300, (at) => `s${String(at).padStart(3, '0')}`);
  const files = ids.map((id) => [`big/subskills/${id}/SKILL.md`, skillText(id, 'word '.repeat(40))]);
  const others = { 'big/SKILL.md': skillText('big'), 'last/SKILL.md': skillText('last') };
  await box.cli(['skills', 'push', box.folder('skills', { ...others, ...Object.fromEntries(files) })]);
  const agent = await box.agent();
  const pages = await pagesOf((cursor) => agent.ok('skill_tree', { cursor }));
  const skills = pages.flatMap((page) => page.groups[0].skills);
  expect(skills.flatMap((skill) => skill.subskills.map(({ id }) => id))).toEqual(ids);
  expect(skills.map(({ id }) => id)).toEqual([...pages.map(() => 'big'), 'last']);
  expect(skills[0].subskillsOmitted).toBe(300 - skills[0].subskills.length);
});

test('an association with more skills than a result holds is listed in pages', async () => {
  const box = sandbox();
  const agent = await box.agent();
  const ids = range(200, (at) => `${'long'.repeat(40)}-${100 + at}`);
  await Promise.all(ids.map((id) => agent.manage('skill.upsert', { groupId: 'default', id, name: 'Long' })));
  const skills = ids.map((skillId) => ({ groupId: 'default', skillId }));
  const [set] = await pagesOf(() => agent.manage('association.set', { folder: '.', skills, recursive: true }));
  expect(set.skills.length + set.skillsOmitted).toBe(200);
  for (const folder of [undefined, '.']) {
    const pages = await pagesOf((cursor) => agent.manage('association.list', { folder, cursor }));
    const parts = pages.flatMap((page) => page.associations);
    expect(parts.flatMap((part) => part.skills)).toEqual(ids.map((id) => `default/${id}`));
    expect(parts.flatMap((part) => part.recursive)).toEqual(ids.map((id) => `default/${id}`));
  }
  expect((await agent.manage('association.list', { folder: box.userHome })).associations).toEqual([]);
});

test('a session cannot grow past what a result holds', async () => {
  const box = sandbox();
  const agent = await box.agent();
  const folders = range(60, (at) => box.folder(`${'deep'.repeat(45)}${at}`));
  const { sessionId } = (await agent.manage('session.open', { folders: folders.slice(0, 30) })).session;
  const data = { sessionId, mode: 'add', folders };
  expect((await agent.call('skill_manage', { action: 'session.configure', data })).error.code).toBe('LIMIT_EXCEEDED');
  expect((await agent.ok('skill_tree', { sessionId })).folders).toHaveLength(30);
});

test('the history of a skill with many files is paged through to its first push', async () => {
  const box = sandbox();
  const files = Object.fromEntries(range(1999, (at) => [`notes/${at}`, 'note']));
  const dir = box.folder('wide', files);
  for (const body of ['one', 'two', 'three', 'four']) {
    box.folder('wide', { 'SKILL.md': skillText('wide', 'Wide.', body) });
    await box.cli(['skills', 'push', dir]);
  }
  const agent = await box.agent();
  for (let at = 0; at < 8; at++) await agent.manage('skill.upsert', { groupId: 'default', id: 'wide', name: `T${at}` });
  const pages = await pagesOf((cursor) => agent.manage('node.history', { ref: 'wide', cursor }));
  expect(pages).toHaveLength(2);
  expect(pages.flatMap((page) => page.history.map(({ version }) => version))).toEqual(range(12, (at) => 12 - at));
});

test('a diff of long files is exact, and names what is too long to show', async () => {
  const box = sandbox();
  const lines = (count, word) => range(count, (at) => `${word(at)} line ${at}\n`).join('');
  for (const word of ['old', 'new']) {
    const files = {
      'SKILL.md': skillText('long'),
      'all.txt': lines(3000, () => word.repeat(300)),
      'one.txt': lines(20_000, (at) => (at === 9000 ? word : 'same')),
      ...(word === 'new' && { 'void.txt': '' }),
    };
    await box.cli(['skills', 'push', box.folder('long', files)]);
  }
  const [{ diff }, again] = await Promise.all([1, 2].map(() => box.cli(['skills', 'diff', 'long'])));
  expect(diff).toMatch(/^all.txt differs \(too much to show\)\n--- one.txt/);
  expect(diff).toContain(' same line 8999\n-old line 9000\n+new line 9000\n same line 9001\n');
  expect(diff).toMatch(/\nvoid.txt is only in version 2\n$/);
  expect(again.diff).toBe(diff);
});

test('every version is found among revisions that repeat a number or delete', async () => {
  const box = sandbox();
  const agent = await box.agent();
  const node = { groupId: 'default', id: 'long' };
  const titles = new Map();
  for (let at = 0; at < 12; at++) {
    await agent.manage('skill.upsert', { ...node, name: `T${at}`, global: true });
    titles.set((await agent.ok('skill_read', { ref: 'long' })).version, `T${at}`);
    if (at % 3 === 0) await agent.manage('subskill.upsert', { ...node, skillId: 'long', id: 'part', name: `P${at}` });
    if (at === 6) await agent.manage('node.delete', { ref: 'long' });
  }
  for (const [version, name] of titles) {
    await agent.manage('node.restore', { ref: 'long', version });
    expect(await agent.ok('skill_read', { ref: 'long' })).toMatchObject({ name });
  }
  const tombstone = await agent.call('skill_manage', { action: 'node.restore', data: { ref: 'long', version: 8 } });
  expect([titles.size, tombstone.error.code]).toEqual([12, 'VERSION_NOT_FOUND']);
});
