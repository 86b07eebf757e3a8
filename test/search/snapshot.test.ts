import { join } from 'node:path';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { POINT } from '../../daemon/search/postings.ts';
import { loadSnapshot, saveSnapshot } from '../../daemon/search/snapshot.ts';
import { TextIndex } from '../../daemon/search/text-index.ts';
import { sandbox } from '../support/sandbox.ts';
import { finish, hits, indexOf, put } from './library.ts';

/** The index that takes over after a save, during which `meanwhile` changes the old one, as `later` does after it. */
async function afterSaving(path, index, meanwhile = () => {}, later = () => {}) {
  const documents = [...index.documents];
  const saving = saveSnapshot(path, 'one build', { id: 'id', index, documents }, () => {});
  meanwhile();
  await saving;
  const loaded = (await loadSnapshot(path, 'one build')).index;
  onTestFinished(() => loaded.close());
  const followed = [...index.documents];
  const following = loaded.follow(index, documents, followed);
  following.next();
  later();
  finish(following);
  finish(loaded.follow(index, followed, index.documents));
  return loaded;
}

test('an index answers the same however often it is saved, and whatever changes meanwhile', async () => {
  const path = join(sandbox().root, 'index');
  const word = fc.constantFrom('apple', 'brick', 'cloud', 'drum', 'eagle', '数据', 'fooBar');
  const text = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => words.join(' '));
  const changes = fc.array(fc.tuple(fc.constantFrom(...'pqrwxz'), fc.option(text, { freq: 4 }), text), {
    maxLength: 6,
  });
  const apply = (index, drawn) => {
    for (const [name, description, body] of drawn) {
      if (description) put(index, name, description, body);
      else index.remove(name);
    }
  };
  await fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(changes, changes, changes), { maxLength: 3 }), text, async (rounds, query) => {
      const neverSaved = new TextIndex();
      let index = new TextIndex();
      for (const [before, during, after] of rounds) {
        apply(neverSaved, [...before, ...during, ...after]);
        apply(index, before);
        index = await afterSaving(
          path,
          index,
          () => apply(index, during),
          () => apply(index, after),
        );
        expect(hits(index, query)).toEqual(hits(neverSaved, query));
      }
    }),
    { seed: 7, numRuns: 80 },
  );
});

test('a save gives back the room of old versions, and another build does not load it', async () => {
  const path = join(sandbox().root, 'index');
  const body = 'pull request review '.repeat(50);
  const index = indexOf(Array.from({ length: 1100 }, (_, i) => [`s${i}`, 'Notes', `${body} mark${i}`]));
  for (let version = 0; version < 50; version++) put(index, 'churn', `Merge draft${version}`);
  const loaded = await afterSaving(path, index);
  expect(loaded.documents).toHaveLength(1101);
  for (const query of ['merge draft49', 'pull request mark1099'])
    expect(hits(loaded, query)).toEqual(hits(index, query));
  expect(await loadSnapshot(path, 'another build')).toBeUndefined();
});

test('a list gives back its documents, however far apart they are, before and after a save', async () => {
  const path = join(sandbox().root, 'index');
  const index = new TextIndex();
  const filler = { key: 'filler', sequence: new Uint16Array(0), length: 0 };
  let last = -1;
  const documents = [1, 1, 255, 256, 257, 511, 512, 65_280, 65_536, 3, 70_000].map((gap) => (last += gap));
  while (index.documents.length <= last) index.documents.push(filler);
  finish(index.postings.reserve(2));
  for (const document of documents) index.postings.add(document, Float64Array.of(7, 9), Float64Array.of(1, 0.001));
  for (const { postings } of [index, await afterSaving(path, index)]) {
    const totals = new Int32Array(2 * (last + 1));
    postings.accumulate(postings.find(7), 255, 1, totals);
    expect(postings.documentsOf(9).reverse()).toEqual(documents);
    expect(documents.map((document) => totals[2 * document])).toEqual(documents.map(() => 255 * POINT));
  }
});
