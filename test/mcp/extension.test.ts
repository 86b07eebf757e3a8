import { createHash } from 'node:crypto';
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { ERAS, sandbox, skillText, writeFiles } from '../support/sandbox.ts';

const ODD =
  '\ufeff---\r\nname: Odd One\r\ndescription: Use when: it is odd\r\nmetadata:\r\n  version: 1.10\r\n---\r\nBody\r\n';
const LIBRARY = {
  'plain/SKILL.md': skillText('plain'),
  'plain/assets/menú #1.bin': Buffer.from([0, 255]),
  'plain/subskills/Deep Dive/SKILL.md': 'No frontmatter.\n',
  'odd/skill.md': ODD,
  'weekly/SKILL.md': skillText('周报'),
};

describe.each(ERAS)('the Skills extension, for a %s client', (era) => {
  async function setUp(files = LIBRARY, args = []) {
    const box = sandbox();
    await box.cli(['skills', 'push', box.folder('library', files), '--scope', 'global']);
    const agent = await box.agent({ era, args });
    return { box, agent, ask: (method, params = {}) => agent.client.request({ method, params }, z.looseObject({})) };
  }

  test('serves every file with its digest, normalised where it must be', async () => {
    const { agent, ask } = await setUp();
    const { skills } = await ask('skills/list');
    expect(skills.map(({ frontmatter }) => frontmatter.name)).toEqual([
      'odd-one',
      'plain',
      'deep-dive',
      expect.stringMatching(/^skill-/),
    ]);
    expect(skills[0].frontmatter).toEqual({
      name: 'odd-one',
      description: 'Use when: it is odd',
      metadata: { version: '1.10' },
    });
    expect(skills[1].resources).toHaveLength(3);
    for (const skill of skills) {
      expect((await ask('skills/get', { uri: skill.uri })).skill).toEqual(skill);
      for (const { uri, digest, size } of skill.resources) {
        const [{ text, blob }] = (await agent.client.readResource({ uri })).contents;
        const bytes = text === undefined ? Buffer.from(blob, 'base64') : Buffer.from(text);
        expect([`sha256:${createHash('sha256').update(bytes).digest('hex')}`, bytes.length]).toEqual([digest, size]);
      }
    }
    expect((await agent.ok('skills_get_file', { name: 'odd-one', path: 'SKILL.md' })).file.content).toBe(ODD);
    const { resources } = await ask('resources/directory/read', { uri: 'skill://default/plain' });
    expect(resources.map(({ name, mimeType }) => [name, mimeType]).sort()).toEqual([
      ['SKILL.md', 'text/markdown'],
      ['assets', 'inode/directory'],
      ['subskills', 'inode/directory'],
    ]);
    for (const [method, uri] of [
      ['skills/get', 'skill://default/none/SKILL.md'],
      ['resources/read', 'skill://default/plain/%2e%2e%2fodd-one%2fSKILL.md'],
      ['resources/directory/read', skills[1].uri],
    ]) {
      await expect(ask(method, { uri })).rejects.toMatchObject({ code: -32602 });
    }
  });

  test('lists the best tier first, in pages, without what is off, too large or native to the client', async () => {
    const files = { 'huge/SKILL.md': skillText('huge') };
    for (let at = 0; at < 512; at++) files[`huge/${at}.txt`] = '';
    for (let at = 0; at < 130; at++) files[`s${at}/SKILL.md`] = skillText(`s${at}`);
    const { box, ask } = await setUp(files, ['--client', 'claude-code']);
    writeFiles(box.project, {
      '.claude/skills/native/SKILL.md': skillText('native'),
      '.codex/skills/zz/SKILL.md': skillText('zz'),
    });
    await box.cli(['skills', 'disable', 's0']);
    const first = await ask('skills/list');
    const second = await ask('skills/list', { cursor: first.nextCursor });
    const names = [...first.skills, ...second.skills].map(({ frontmatter }) => frontmatter.name);
    expect(names).toEqual(['zz', ...Array.from({ length: 129 }, (_, at) => `s${at + 1}`).sort()]);
    expect(second.nextCursor).toBeUndefined();
    await expect(ask('resources/read', { uri: 'skill://default/s0/SKILL.md' })).rejects.toMatchObject({ code: -32602 });
    expect((await box.cli(['status'])).problems).toMatchObject([
      { file: 'default/huge', message: expect.stringContaining('512') },
    ]);
  });
});

test('change notices reach a subscription, also after the daemon has restarted', async () => {
  const box = sandbox();
  const _meta = {
    'io.modelcontextprotocol/protocolVersion': '2026-07-28',
    'io.modelcontextprotocol/clientCapabilities': {},
  };
  const shim = box.start('skillgesture-shim.cjs');
  const notice = {
    method: 'notifications/resources/list_changed',
    params: { _meta: { 'io.modelcontextprotocol/subscriptionId': 'watch' } },
  };
  shim.send({
    id: 'watch',
    method: 'subscriptions/listen',
    params: { _meta, notifications: { resourcesListChanged: true } },
  });
  expect((await shim.next()).method).toBe('notifications/subscriptions/acknowledged');
  await box.cli(['skills', 'push', box.folder('one', { 'SKILL.md': skillText('one') })]);
  expect(await shim.next()).toMatchObject(notice);
  await box.killDaemons();
  shim.send({ id: 1, method: 'tools/list', params: { _meta } });
  expect((await shim.next()).id).toBe(1);
  writeFiles(box.project, { '.claude/skills/two/SKILL.md': skillText('two') });
  expect(await shim.next()).toMatchObject(notice);
});
