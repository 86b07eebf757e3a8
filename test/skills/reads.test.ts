import { expect, test } from 'vitest';
import { LIMITS } from '../../protocol/limits.ts';
import { sandbox, skillText } from '../support/sandbox.ts';

const utf16 = (text) => Buffer.from(`\ufeff${text}`, 'utf16le');

/** Each body, and how it is saved. They lie on both sides of every condition for sending a text undecoded. */
const CASES = {
  ascii: ['Say "yes" to C:\\temp.\r\n\tDone.\n'.repeat(40)],
  wide: ['Grüße, 周 and 🌱. '.repeat(300)],
  marked: ['Grüße', (text) => `\ufeff${text}`],
  sixteen: ['Grüße', utf16],
  controls: ['\x1b'.repeat(9000)],
  'long-and-plain': ['word '.repeat(5000)],
  'long-when-escaped': ['"\n'.repeat(12_000)],
  'long-in-bytes': ['周'.repeat(20_000)],
  longer: ['word '.repeat(20_000)],
};

test('a stored skill is read whole and unchanged, in pages that fit, whatever its text holds', async () => {
  const box = sandbox();
  const textOf = (name) => skillText(name, 'A case.', CASES[name][0]);
  const files = Object.entries(CASES).map(([name, [, save = String]]) => [`${name}/SKILL.md`, save(textOf(name))]);
  await box.cli(['skills', 'push', box.folder('cases', Object.fromEntries(files))]);
  const agent = await box.agent();
  const pageCounts = {};
  for (const ref of Object.keys(CASES)) {
    const pages = [await agent.ok('skill_read', { ref })];
    while (pages.at(-1).nextOffset) pages.push(await agent.ok('skill_read', { ref, offset: pages.at(-1).nextOffset }));
    expect(pages.map((page) => page.markdown).join(''), ref).toBe(textOf(ref));
    for (const page of pages) expect(JSON.stringify(page).length, ref).toBeLessThanOrEqual(LIMITS.resultChars);
    pageCounts[ref] = pages.length;
  }
  expect(pageCounts).toMatchObject({ 'long-and-plain': 1, 'long-in-bytes': 1, 'long-when-escaped': 2, controls: 2 });
});

test('an acknowledged edit shows at once, though reads ran while it was being stored', async () => {
  const box = sandbox();
  await box.cli(['skills', 'push', box.folder('note', { 'SKILL.md': skillText('note') })]);
  const agent = await box.agent();
  const read = async () => (await agent.ok('skill_read', { ref: 'note' })).markdown;
  expect(await read()).toBe(skillText('note'));
  for (let edit = 0; edit < 30; edit++) {
    const markdown = skillText('note', 'Notes.', `Edit ${edit}.`);
    await Promise.all([read(), agent.manage('skill.upsert', { groupId: 'default', id: 'note', markdown }), read()]);
    expect(await read()).toBe(markdown);
  }
});
