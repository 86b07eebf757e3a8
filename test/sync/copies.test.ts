import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox, skillText, writeFiles } from '../support/sandbox.ts';
import { append, BOTH, bodyOf, editInRegistry, outline, read, refsOf, snapshot } from './support.ts';

const FILES = { 'SKILL.md': skillText('a'), '__init__.py': '', 'notes.txt': 'Notes.' };

async function stored(...flags) {
  const box = sandbox();
  const source = box.folder('source/a', FILES);
  await box.cli(['skills', 'push', source, ...flags]);
  return { box, source, out: join(box.root, 'out') };
}

test.each(['', '\0\0\0\0\0\0'])('a file cut to %j flows only by a push, and a pull refills it', async (rest) => {
  const { box, source } = await stored();
  writeFiles(source, { 'notes.txt': rest });
  const { code, json } = await box.run(['skills', 'sync', source, ...BOTH, '--json']);
  expect([code, json.changes, json.problems.map(({ file }) => file)]).toEqual([1, [], [join(source, 'notes.txt')]]);
  await box.cli(['skills', 'pull', 'a', '--out', source]);
  expect(snapshot(source)).toEqual(FILES);
  writeFiles(source, { 'notes.txt': rest });
  expect(outline(await box.cli(['skills', 'push', source]))).toEqual(['done push a']);
});

test('a materialized file that a power cut emptied is not pushed by a watch, and is refilled', async () => {
  const { box, out } = await stored('--scope', 'global');
  await box.cli(['skills', 'materialize', out]);
  writeFiles(out, { 'a/notes.txt': '' });
  expect((await box.run(['skills', 'watch', out, '--json'])).json.changes).toEqual([]);
  expect(outline(await box.cli(['skills', 'materialize', out]))).toEqual(['done pull a']);
  expect(snapshot(join(out, 'a'))).toEqual(FILES);
});

test('syncing a materialized folder forks no skill of another scope', async () => {
  const { box, out } = await stored('--scope', 'global', '--group', 'go');
  await box.cli(['skills', 'materialize', out]);
  expect(await box.cli(['skills', 'sync', out, ...BOTH])).toMatchObject({ changes: [], unchanged: 1 });
  expect(await refsOf(box, '--show-shadowed')).toEqual(['go/a']);
});

test.each(['disk', 'registry'])('after materialize, an edit on the %s side alone is no conflict', async (side) => {
  const { box, out } = await stored();
  await box.cli(['skills', 'materialize', out]);
  await (side === 'disk' ? append(join(out, 'a/SKILL.md'), 'Edited.') : editInRegistry(box, 'a', 'Edited.'));
  const flow = side === 'disk' ? 'done push a' : 'done pull a';
  expect(outline(await box.cli(['skills', 'sync', out, ...BOTH]))).toEqual([flow]);
  await box.cli(['skills', 'materialize', out]);
  expect([await bodyOf(box, 'a'), read(out, 'a/SKILL.md')].join()).toMatch(/Edited.*Edited/s);
  expect((await box.cli(['skills', 'materialize', out])).changes).toEqual([]);
});

test('after materialize, sync follows an edit made through a tool, or says that materialize must', async () => {
  const box = sandbox();
  const out = join(box.root, 'out');
  const agent = await box.agent({ args: ['--profile', 'full'] });
  const save = (name, body) => agent.ok('skills_save', { name, description: 'D.', body });
  await save('exact', skillText('exact'));
  await save('bare', 'One.');
  await box.cli(['skills', 'materialize', out]);
  expect(await box.cli(['skills', 'sync', out, ...BOTH])).toMatchObject({ changes: [], problems: [], unchanged: 2 });
  for (const name of ['exact', 'bare']) await save(name, 'Two.');
  const report = await box.cli(['skills', 'sync', out, ...BOTH]);
  expect(outline(report)).toEqual(['done pull exact']);
  expect(report.problems).toMatchObject([{ message: expect.stringMatching(/bare has changed.*skills materialize/) }]);
  await box.cli(['skills', 'materialize', out]);
  expect([read(out, 'exact/SKILL.md'), read(out, 'bare/SKILL.md')].join()).toMatch(/Two.*name: bare.*Two/s);
  expect(await box.cli(['skills', 'sync', out, ...BOTH])).toMatchObject({ changes: [], problems: [], unchanged: 2 });
});

test('materialize replaces what sync has pushed from its folder, and keeps a later edit', async () => {
  const { box, out } = await stored();
  await box.cli(['skills', 'materialize', out]);
  append(join(out, 'a/SKILL.md'), 'Mine.');
  await box.cli(['skills', 'sync', out, ...BOTH]);
  await editInRegistry(box, 'a', 'Theirs.');
  expect(outline(await box.cli(['skills', 'materialize', out]))).toEqual(['done pull a']);
  expect(read(out, 'a/SKILL.md')).toMatch(/Mine.*Theirs/s);
  expect((await box.cli(['skills', 'sync', out, ...BOTH])).changes).toEqual([]);
  append(join(out, 'a/SKILL.md'), 'Unsynced.');
  await editInRegistry(box, 'a', 'Again.');
  expect(outline((await box.run(['skills', 'materialize', out, '--json'])).json)).toEqual(['held conflict a']);
  expect(read(out, 'a/SKILL.md')).toContain('Unsynced.');
});

test('a pull into a folder of other things does not make them a skill', async () => {
  const { box } = await stored();
  writeFiles(box.project, { 'src/main.c': 'int main;' });
  await box.cli(['skills', 'pull', 'a', '--out', '.']);
  expect([fs.readdirSync(box.project).sort(), snapshot(join(box.project, 'a'))]).toEqual([['a', 'src'], FILES]);
});

test('copies of overwritten edits are kept for 30 days', async () => {
  const { box, source } = await stored();
  async function overwrite() {
    append(join(source, 'SKILL.md'), 'Mine.');
    return (await box.cli(['skills', 'pull', 'a', '--out', source, '--prefer', 'registry'])).changes[0].savedTo;
  }
  const copies = [await overwrite(), await overwrite()];
  for (const [index, days] of [31, 29].entries()) {
    const then = new Date(Date.now() - days * 86_400_000);
    fs.utimesSync(dirname(copies[index]), then, then);
  }
  copies.push(await overwrite());
  expect(copies.map((copy) => fs.existsSync(copy))).toEqual([false, true, true]);
});
