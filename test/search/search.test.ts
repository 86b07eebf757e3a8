import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { ERAS, sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { refs, save } from './agent.ts';

const SOON = { timeout: 10_000, interval: 50 };

test.each(ERAS)('an agent of the %s era finds a skill and reads it by its ref', async (era) => {
  const box = sandbox();
  await save(await box.agent(), 'pdf-tools', 'Merge and split PDF documents', { markdown: 'Run qpdf.' });
  const agent = await box.agent({ era, args: ['--profile', 'lean'] });
  const found = await agent.ok('skills_search', { query: 'merge two PDF files' });
  expect(found).toEqual({
    ok: true,
    mode: 'lexical',
    skills: [
      {
        ref: 'default/pdf-tools',
        name: 'pdf-tools',
        description: 'Merge and split PDF documents',
        score: expect.any(Number),
      },
    ],
  });
  expect((await agent.ok('skill_read', { ref: found.skills[0].ref })).markdown).toContain('Run qpdf.');
});

test('a search reflects each write as soon as it is acknowledged', async () => {
  const agent = await sandbox().agent();
  expect(await refs(agent, 'walrus')).toEqual([]);
  await save(agent, 'notes', 'Notes', { markdown: 'walrus' });
  expect(await refs(agent, 'walrus')).toEqual(['default/notes']);
  await save(agent, 'notes', 'Notes', { markdown: 'penguin' });
  expect([await refs(agent, 'walrus'), await refs(agent, 'penguin')]).toEqual([[], ['default/notes']]);
  await save(agent, 'notes', 'About glaciers');
  expect(await refs(agent, 'glacier')).toEqual(['default/notes']);
  await agent.manage('node.delete', { ref: 'default/notes' });
  expect(await refs(agent, 'penguin')).toEqual([]);
  await agent.manage('node.restore', { ref: 'default/notes' });
  expect(await refs(agent, 'penguin')).toEqual(['default/notes']);
});

test('agents that write and search at once each find their own write', async () => {
  const box = sandbox();
  const agents = await Promise.all([box.agent(), box.agent(), box.agent()]);
  await Promise.all(
    agents.map(async (agent, who) => {
      for (let round = 0; round < 20; round++) {
        await save(agent, `own${who}`, 'Notes', { markdown: `mark${who}x${round}` });
        expect(await refs(agent, `mark${who}x${round}`)).toEqual([`default/own${who}`]);
      }
    }),
  );
});

test('a subskill is a result of its own, for as long as it is there and on', async () => {
  const agent = await sandbox().agent();
  await save(agent, 'orders', 'The order API');
  const subskill = { groupId: 'default', skillId: 'orders', id: 'fax', name: 'Fax', markdown: 'Dial the modem.' };
  await agent.manage('subskill.upsert', subskill);
  expect(await refs(agent, 'modem')).toEqual(['default/orders/fax']);
  expect((await agent.ok('skill_read', { ref: 'default/orders/fax' })).markdown).toContain(subskill.markdown);
  await agent.manage('node.setEnabled', { ref: 'default/orders/fax', enabled: false });
  expect(await refs(agent, 'modem')).toEqual([]);
  await agent.manage('node.setEnabled', { ref: 'default/orders/fax', enabled: true });
  expect(await refs(agent, 'modem')).toEqual(['default/orders/fax']);
  await agent.manage('node.delete', { ref: 'default/orders/fax' });
  expect(await refs(agent, 'modem')).toEqual([]);
});

describe('search never returns', () => {
  test("another workspace's skill, and it changes no score or correction", async () => {
    const box = sandbox();
    const [here, there] = await Promise.all(
      ['here', 'there'].map((name) => box.agent({ args: ['--workspace', name] })),
    );
    await save(here, 'ledger', 'Balance the accounts', { scope: 'workspace', markdown: 'Mind the audit.' });
    const ask = () => Promise.all(['accounts', 'audti', 'merger'].map((query) => here.ok('skills_search', { query })));
    const before = await ask();
    await save(there, 'merger', 'The accounts of the audit', { scope: 'workspace' });
    expect(await refs(there, 'audti')).toEqual(['default/merger']);
    expect(await ask()).toEqual(before);
    expect(before.map(({ skills }) => skills.length)).toEqual([1, 0, 0]);
  });

  test('a shadowed skill, even when its winner is switched off', async () => {
    const agent = await sandbox().agent();
    await save(agent, 'review', 'Review with a checklist', { scope: 'global' });
    await save(agent, 'review', 'Review in pairs', { scope: 'workspace' });
    expect([await refs(agent, 'checklist'), await refs(agent, 'review')]).toEqual([[], ['default/review']]);
    await agent.manage('node.setEnabled', { ref: 'default/review', enabled: false });
    expect(await refs(agent, 'review')).toEqual([]);
  });

  test('a skill of a group that is switched off', async () => {
    const agent = await sandbox().agent();
    await agent.manage('group.upsert', { id: 'garden', name: 'Garden' });
    await save(agent, 'frost', 'Cover the plants', { groupId: 'garden' });
    expect(await refs(agent, 'plants')).toEqual(['garden/frost']);
    await agent.manage('node.setEnabled', { ref: { groupId: 'garden' }, enabled: false });
    expect(await refs(agent, 'plants')).toEqual([]);
  });

  test("a folder's skill elsewhere, unless the session holds that folder", async () => {
    const box = sandbox();
    const [agent, folder] = [await box.agent(), box.folder('other')];
    await save(agent, 'frost', 'Cover the plants', { global: false });
    await agent.manage('association.set', { folder, skills: [{ groupId: 'default', skillId: 'frost' }] });
    const { session } = await agent.manage('session.open', { folders: [folder] });
    expect(await refs(agent, 'plants')).toEqual([]);
    expect(await refs(agent, 'plants', { sessionId: session.sessionId })).toEqual(['default/frost']);
  });

  test('a skill with disable-model-invocation, or one of another checkout', async () => {
    const box = sandbox();
    const manual = '---\nname: launch\ndescription: Fire the rocket\ndisable-model-invocation: true\n---\n';
    writeFiles(box.project, {
      '.claude/skills/launch/SKILL.md': manual,
      '.claude/skills/fuel/SKILL.md': skillText('fuel', 'Fill the rocket'),
    });
    expect(await refs(await box.agent(), 'rocket')).toEqual(['default/fuel']);
    expect(await refs(await box.agent({ cwd: box.folder('other') }), 'rocket')).toEqual([]);
  });
});

test('skills on disk are searched as they change, whatever their encoding', async () => {
  const box = sandbox();
  const text = '\ufeff---\r\nname: tea\r\ndescription: Brew\r\nwhen_to_use: The kettle boils\r\n---\r\nOolong.\r\n';
  const skills = writeFiles(join(box.userHome, '.claude/skills'), {
    'tea/SKILL.md': Buffer.from(text, 'utf16le'),
    'tea/subskills/iced/SKILL.md': skillText('iced', 'Cold', 'Add lemon.'),
  });
  const agent = await box.agent();
  expect([await refs(agent, 'oolong'), await refs(agent, 'kettle')]).toEqual([['default/tea'], ['default/tea']]);
  expect(await refs(agent, 'lemon')).toEqual(['default/tea/iced']);
  writeFiles(skills, { 'tea/SKILL.md': skillText('tea', 'Brew', 'Sencha.') });
  await expect.poll(() => refs(agent, 'sencha'), SOON).toEqual(['default/tea']);
  expect(await refs(agent, 'oolong')).toEqual([]);
  rmSync(join(skills, 'tea'), { recursive: true });
  await expect.poll(() => refs(agent, 'sencha'), SOON).toEqual([]);
});

describe('the saved index', () => {
  async function saved(markdown = 'walrus') {
    const box = sandbox();
    const agent = await box.agent();
    await save(agent, 'notes', 'Notes', { markdown });
    const path = join(box.home, 'cache/search-index');
    await expect.poll(() => existsSync(path), SOON).toBe(true);
    return { box, agent, path };
  }

  test('is taken on trust after a restart', async () => {
    const { box, path } = await saved();
    const { ino } = statSync(path);
    await box.killDaemons('SIGTERM');
    expect(await refs(await box.agent(), 'walrus')).toEqual(['default/notes']);
    // An index that had been built again, or compared with the store, would be saved again within this time.
    await new Promise((resolve) => setTimeout(resolve, 1500));
    expect(statSync(path).ino).toBe(ino);
  });

  test('is brought up to date when it is stale', async () => {
    const { box, agent, path } = await saved();
    const old = readFileSync(path);
    await save(agent, 'notes', 'Notes', { markdown: 'penguin' });
    await box.killDaemons();
    writeFileSync(path, old);
    const next = await box.agent();
    expect([await refs(next, 'walrus'), await refs(next, 'penguin')]).toEqual([[], ['default/notes']]);
  });

  test('is not trusted beside another store that has had as many writes', async () => {
    const [one, other] = await Promise.all([saved('walrus'), saved('penguin')]);
    await Promise.all([one, other].map(({ box }) => box.killDaemons('SIGTERM')));
    copyFileSync(one.path, other.path);
    const next = await other.box.agent();
    expect([await refs(next, 'walrus'), await refs(next, 'penguin')]).toEqual([[], ['default/notes']]);
  });

  test('is not trusted after a write that it missed, though the daemon stopped in good order', async () => {
    const { box } = await saved();
    await box.killDaemons('SIGTERM');
    await save(await box.agent(), 'notes', 'Notes', { markdown: 'penguin' });
    await box.killDaemons();
    expect(await refs(await box.agent(), 'penguin')).toEqual(['default/notes']);
  });

  test.each([
    ['deleted', (path) => rmSync(path)],
    ['emptied', (path) => writeFileSync(path, '')],
    ['overwritten', (path) => writeFileSync(path, readFileSync(path).fill(0x41))],
  ])('may be %s while it is in use', async (_, harm) => {
    const { box, path } = await saved();
    await box.killDaemons('SIGTERM');
    const agent = await box.agent();
    expect(await refs(agent, 'walrus')).toEqual(['default/notes']);
    harm(path);
    expect(await refs(agent, 'walrus')).toEqual(['default/notes']);
  });

  test('may be emptied while a search waits for indexing', async () => {
    const { box, path } = await saved();
    await box.killDaemons('SIGTERM');
    const agent = await box.agent();
    await refs(agent, 'walrus');
    for (const id of ['one', 'two', 'three', 'four']) {
      await save(agent, id, 'Long', { markdown: Array.from({ length: 80_000 }, (_, at) => id + at).join(' ') });
    }
    const found = refs(agent, 'walrus');
    await agent.ok('skill_read', { ref: 'notes' });
    writeFileSync(path, '');
    expect(await found).toEqual(['default/notes']);
  });

  test('is not waited for when a FIFO has taken its place', async () => {
    const { box, path } = await saved();
    await box.killDaemons();
    rmSync(path);
    execFileSync('mkfifo', [path]);
    expect(await refs(await box.agent(), 'walrus')).toEqual(['default/notes']);
  });

  test.each([
    ['cut short', (bytes) => bytes.subarray(0, bytes.length / 2)],
    ['partly zeroed', (bytes) => bytes.fill(0, 300, 8000)],
    ['empty', () => ''],
  ])('is built again when it is %s', async (_, damage) => {
    const { box, path } = await saved();
    await box.killDaemons();
    writeFileSync(path, damage(readFileSync(path)));
    expect(await refs(await box.agent(), 'walrus')).toEqual(['default/notes']);
  });
});

test('bad input gets a clear error, and a huge query an answer', async () => {
  const agent = await sandbox().agent();
  await save(agent, 'notes', 'Walrus');
  for (const input of [{}, { query: '  ' }, { query: 'x', limit: 0 }, { query: 'x', limit: 51 }]) {
    expect((await agent.call('skills_search', input)).error.code).toBe('INVALID_INPUT');
  }
  expect(await refs(agent, `walrus ${'the '.repeat(500_000)}`)).toEqual(['default/notes']);
});

test('`skills search` prints a table, JSON, or that nothing matches', async () => {
  const box = sandbox();
  const agent = await box.agent();
  await save(agent, 'pdf-tools', 'Merge PDF documents');
  await save(agent, 'pdf-forms', 'Fill in PDF forms');
  expect((await box.run(['skills', 'search', 'merge', 'pdf'])).stdout).toMatch(
    /^SKILL +SCORE +DESCRIPTION\ndefault\/pdf-tools +0\.\d\d +Merge/,
  );
  expect((await box.cli(['skills', 'search', 'pdf', '--limit', '1'])).skills).toHaveLength(1);
  expect(await box.run(['skills', 'search', 'giraffe'])).toMatchObject({ code: 0, stdout: 'No skill here matches.\n' });
});
