import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hashesOf, wordsOf } from '../../daemon/search/words.ts';
import { hits, indexOf, names, put } from './library.ts';

const LIBRARY = [
  ['pdf-tools', 'Merge, split and rotate PDF documents', 'Run qpdf on each file. Keep the bookmarks.'],
  ['git-merge', 'Resolve a merge conflict between branches', 'Prefer a rebase. Never break the build.'],
  ['kubernetes-deploy', 'Roll out a service to a cluster', 'Apply the manifest, then watch readinessProbe.'],
  ['deploy', 'Ship a release', 'Tag it first.'],
  ['deploy-checklist', 'Deploy safely: what to check before you deploy', 'Deploy, deploy, deploy.'],
  ['how-to', 'Write a guide'],
  ['postgresql-tuning', 'Make slow queries fast'],
  ['native', 'Build C++ libraries'],
  ['managed', 'Build C# libraries'],
  ['résumé', 'Rédiger un CV en français'],
  ['表格', '合并多个电子表格并生成图表', '先检查编码格式，再导出数据。'],
  ['translate-ja', '日本語の文章を英語に翻訳します'],
  ['korean', '데이터베이스를 백업합니다'],
  ['thai', 'แปลเอกสารภาษาไทย'],
  ['russian', 'Резервное копирование файлов базы'],
  ['arabic', 'ترجمة المستندات إلى العربية'],
  ['hebrew', 'תרגום המסמכים לעברית'],
  ['german', 'Rechnungen prüfen'],
  ['polish', 'Łączenie plików'],
  ['fine-tuning', 'Adapt a model'],
  ['events', 'Receive webhooks'],
  ['pictures', 'Optimize images and their colors'],
  ['hindi', 'दस्तावेज़ का अनुवाद करें'],
];
const library = indexOf(LIBRARY);

describe('the first result', () => {
  test.each([
    ['keywords', 'merge two PDF files', 'pdf-tools'],
    [
      'a task',
      'My branch has a conflict after I pulled, and the build is due at noon. Can you resolve it?',
      'git-merge',
    ],
    ['a word of the body', 'bookmarks', 'pdf-tools'],
    ['another inflection', 'rotating', 'pdf-tools'],
    ['a part of camelCase', 'readiness probe', 'kubernetes-deploy'],
    ['an exact name, over a skill that says it more often', 'deploy', 'deploy'],
    ['a name as people write it', ' Git Merge ', 'git-merge'],
    ['a ref', 'default/deploy', 'deploy'],
    ['a name made of stop words', 'how-to', 'how-to'],
    ['the start of a name', 'postgres', 'postgresql-tuning'],
    ['a dropped letter', 'kuberntes', 'kubernetes-deploy'],
    ['swapped letters', 'pfd', 'pdf-tools'],
    ['a wrong letter', 'conflikt', 'git-merge'],
    ['an extra letter', 'clusster', 'kubernetes-deploy'],
    ['two words with a slip each', 'rotaet documnets', 'pdf-tools'],
    ['a slip among words that no skill has', 'kuberntes canary strategy', 'kubernetes-deploy'],
    ['a slip in a word of the body', 'bookmraks', 'pdf-tools'],
    ['C++', 'c++ libraries', 'native'],
    ['C#', 'C# libraries', 'managed'],
    ['no accents', 'francais', 'résumé'],
    ['decomposed accents', 'rédiger'.normalize('NFD'), 'résumé'],
    ['full-width letters', 'ＰＤＦ', 'pdf-tools'],
    ['Chinese', '如何合并表格', '表格'],
    ['Chinese in the body', '导出数据', '表格'],
    ['one ideograph', '图', '表格'],
    ['Latin inside Chinese', '旋转PDF', 'pdf-tools'],
    ['Japanese', '翻訳', 'translate-ja'],
    ['Korean without its particle', '데이터베이스 백업', 'korean'],
    ['Thai', 'เอกสาร', 'thai'],
    ['another Russian case', 'копирования', 'russian'],
    ['Arabic without its article', 'مستند', 'arabic'],
    ['Hebrew without its article', 'מסמכים', 'hebrew'],
    ['a German singular', 'Rechnung', 'german'],
    ['Polish in plain letters', 'laczenie', 'polish'],
    ['two words written as one', 'finetune llama', 'fine-tuning'],
    ['one word written as two', 'web hook', 'events'],
    ['British -ise', 'optimisation of my photos', 'pictures'],
    ['British -our', 'colouring my photos', 'pictures'],
    ['Hindi', 'अनुवाद', 'hindi'],
  ])('for %s', (_, query, expected) => {
    expect(names(library, query)[0]).toBe(expected);
  });

  test('has the words side by side', () => {
    const index = indexOf([
      ['one', 'Notes', 'pull the lever, then send a request'],
      ['two', 'Notes', 'send the lever, then a pull request'],
    ]);
    expect(names(index, 'pull request')).toEqual(['two', 'one']);
  });

  test('may match only at the end of a very long body', () => {
    const index = indexOf([...LIBRARY, ['long', 'Notes', `${'filler words '.repeat(70_000)} zeppelin`]]);
    expect(names(index, 'zeppelin')).toEqual(['long']);
  });
});

test.each([
  ['gibberish', 'zzqx vvbn'],
  ['stop words', 'the of and'],
  ['punctuation', '?! (*'],
  ['one passing word of an unrelated question', 'how long can a giraffe keep warm in winter'],
  ['a real word that is one letter from a known one', 'sourdough splat recipe'],
  ['a word whose halves are in different skills', 'mergeguide'],
  ['unrelated Chinese', '今天天气怎么样'],
])('nothing comes back for %s', (_, query) => {
  expect(names(library, query)).toEqual([]);
});

test('the caller is asked only until the limit is reached, and may refuse any number', () => {
  const index = indexOf(Array.from({ length: 200 }, (_, i) => [`skill${i}`, 'Bake bread']));
  const asked = [];
  expect(names(index, 'bread', { limit: 3, accept: (key) => asked.push(key) && key })).toEqual(asked);
  expect(names(index, 'bread', { accept: (key) => (key === 'skill199' ? key : undefined) })).toEqual(['skill199']);
});

describe('a score', () => {
  const best = (index, query) => hits(index, query)[0].score;

  test.each([3, 3000])('is readable for a word that all of %i skills have', (size) => {
    const index = indexOf(Array.from({ length: size }, (_, i) => [`s${i}`, 'Bake bread', 'Heat the oven.']));
    expect(best(index, 'bread')).toBeGreaterThan(0.5);
    expect(best(index, 'oven')).toBeGreaterThan(0.1);
    expect(best(index, 'oven')).toBeLessThan(0.5);
  });

  test('is above a half for a good match and below for a passing one', () => {
    expect(best(library, 'merge two PDF files')).toBeGreaterThan(0.5);
    expect(best(library, 'rotate tyres')).toBeLessThan(0.5);
  });
});

test('a long query finds a skill for one of its needs, however many serve another', () => {
  const rivals = Array.from({ length: 30 }, (_, i) => [
    `s${i}`,
    'Notes',
    'causal inference anomaly detection timeseries pandas',
  ]);
  const others = Array.from({ length: 100 }, (_, i) => [`o${i}`, 'Notes', 'cleaning']);
  const index = indexOf([...rivals, ...others, ['cleaning', 'Cleaning tables']]);
  expect(names(index, 'cleaning; pandas causal inference; anomaly detection timeseries', { limit: 50 })).toContain(
    'cleaning',
  );
});

test('a similar skill is found beside a lexical match', () => {
  const of = (document) => (document === library.numberOf('deploy') ? 0.35 : 0);
  expect(
    names(library, 'rotate', {
      closeness: { of, ceilings: () => library.documents.map((_, document) => of(document)) },
    }),
  ).toEqual(['pdf-tools', 'deploy']);
});

describe('an index', () => {
  const word = fc.constantFrom('apple', 'ample', 'apply', 'aplpe', 'brick', 'cloud', 'drum', '数据', 'fooBar');
  const text = fc.array(word, { minLength: 1, maxLength: 6 }).map((words) => words.join(' '));
  const skills = fc.array(fc.tuple(text, text, fc.boolean()), { maxLength: 20 });
  const options = { seed: 7, numRuns: 200 };

  test('answers as if what the caller may not read were not there, scores and corrections included', () => {
    fc.assert(
      fc.property(skills, text, (drawn, query) => {
        const all = drawn.map(([description, body, hidden], i) => [
          `s${i}`,
          description,
          body,
          hidden ? 'other' : 'all',
        ]);
        const readable = all.filter((skill) => skill[3] === 'all');
        expect(hits(indexOf(all), query)).toEqual(hits(indexOf(readable), query));
      }),
      options,
    );
  });

  test('answers as if what was removed or replaced had never been there', () => {
    fc.assert(
      fc.property(skills, text, (drawn, query) => {
        const index = indexOf(drawn.map((_, i) => [`s${i}`, query, query]));
        hits(index, query);
        const kept = [];
        for (const [i, [description, body, removed]] of drawn.entries()) {
          if (removed) index.remove(`s${i}`);
          else kept.push([`s${i}`, description, body]);
        }
        for (const skill of kept) put(index, ...skill);
        expect(hits(index, query)).toEqual(hits(indexOf(kept), query));
      }),
      options,
    );
  });

  test('takes any text, and gives scores that never rise', () => {
    fc.assert(
      fc.property(fc.string({ unit: 'binary' }), (any) => {
        const scores = hits(indexOf([...LIBRARY, ['odd', any, any]]), `merge deploy ${any}`).map((hit) => hit.score);
        expect(scores).toEqual(scores.filter((score) => score > 0 && score <= 1).sort((a, b) => b - a));
      }),
      options,
    );
  });
});

test('a long query of words that most skills have still finds some', () => {
  const words = Array.from({ length: 40 }, (_, i) => `term${i}`);
  const bodyOf = (skill) => words.filter((_, word) => (skill + word) % 5 > 0).join(' ');
  const index = indexOf(Array.from({ length: 3000 }, (_, skill) => [`s${skill}`, 'Notes', bodyOf(skill)]));
  expect(names(index, words.join(' '))).toHaveLength(10);
});

test('a body and a query are cut into the same words', () => {
  const piece = fc.oneof(fc.string({ unit: 'binary' }), fc.constantFrom('The', 'Rotating', 'fooBar', 'C++', '表格'));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const text = [...pieces, ...pieces].join(' ');
      expect(hashesOf(text)).toEqual(wordsOf(text).map(({ hash }) => hash));
    }),
    { seed: 7 },
  );
});

test('a query of several needs finds a skill for each, once one of them is clearly met', () => {
  const rest = 'tidy changelog wording; email marketing; schedule payroll';
  const index = indexOf([...LIBRARY, ['notes', 'Keep records', 'Update the changelog. '.repeat(9)]]);
  expect(names(index, rest)).toEqual([]);
  expect(names(index, `${rest}; resolve conflict`)).toEqual(['git-merge', 'notes']);
});
