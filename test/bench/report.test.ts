import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { loadRuns, saveRun } from './report/results.mjs';
import { isMiss } from './report/rows.mjs';
import { closingTable } from './report/terminal.mjs';

test.each([
  ['a ratio within its limit', { value: 4, against: ['relay', 2], atMost: 2 }, false],
  ['a ratio past its limit', { value: 1, against: ['relay', 0.4], atMost: 2 }, true],
  ['a rate too far below its baseline', { value: 100, against: ['lmdb', 1000], atLeast: 1 / 6 }, true],
  ['a score at its floor', { value: 80, atLeast: 80 }, false],
  ['no writes at all', { value: 0, against: ['lmdb', 1000], atLeast: 1 / 6 }, true],
  ['nothing lost', { value: 0, atMost: 0 }, false],
  ['one write lost', { value: 1, atMost: 0 }, true],
  ['less memory than bare', { value: -1, atMost: 3 }, false],
  ['a row without a target', { value: 9, against: ['stock', 1] }, false],
])('judges %s', (_, row, missed) => {
  expect(isMiss(row)).toBe(missed);
});

test('a rerun replaces only its own suite and size, and the closing table puts the worst first', () => {
  const folder = mkdtempSync(join(tmpdir(), 'sg-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'results/bench.json');
  const run = (at, suite, library, value) => ({
    at,
    suite,
    library,
    rows: [{ name: at, value, unit: 'ms', atMost: 10 }],
  });
  const rerun = run('rerun', 'reads', 100, 5);
  const failed = { at: 'failed', suite: 'shapes', rows: [], failure: 'no reply' };
  const earlier = [run('first', 'reads', 100, 90), run('large', 'reads', 10_000, 8), run('slow', 'sync', 100, 30)];
  for (const each of [...earlier, failed, rerun]) saveRun(file, each);

  const lines = closingTable(loadRuns(file), [rerun]).split('\n');
  expect(lines.slice(1)).toEqual([
    expect.stringMatching(/^MISS +3\.00 +slow .*earlier run/),
    expect.stringMatching(/^met +0\.80 +large .*earlier run/),
    expect.stringMatching(/^met +0\.50 +rerun .*10 ms$/),
    '',
    expect.stringContaining('1 of 3 targets missed'),
    expect.stringMatching(/^FAILED.*shapes: no reply/),
  ]);
});
