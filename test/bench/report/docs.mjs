import assert from 'node:assert/strict';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SUITES } from '../suites/index.mjs';
import { ROOT } from '../support/home.mjs';
import { TARGET_SIZE } from '../support/targets.mjs';
import { drawChart } from './chart.mjs';
import { describe, formatLibrary, hasTarget, isMiss, rowsOf, worstFirst } from './rows.mjs';
import { titleOf } from './terminal.mjs';

const PAGE = 'docs/performance.md';
const CHART = 'docs/performance.svg';
const FIGURES = /(?<=<!-- figures:start -->\n).*(?=<!-- figures:end -->)/s;

const distinct = (values) => [...new Set(values)];
const sizeOrder = (library) => (typeof library === 'number' ? library : Number.MAX_SAFE_INTEGER);
const markdownTable = ([head, ...body]) =>
  [head, head.map(() => '---'), ...body].map((cells) => `| ${cells.join(' | ')} |`);

function cell(rows) {
  if (rows.length === 0) return '';
  const { value, ratio } = describe(rows.find((row) => row.against) ?? rows[0]);
  const figure = ratio ? `${value} = ${ratio}` : value;
  return rows.some(isMiss) ? `**${figure}, missed**` : figure;
}

/** One line for each piece of work and baseline, with a column for each library. */
function suiteTable(rows) {
  const libraries = distinct(rows.map(({ library }) => library)).sort((a, b) => sizeOrder(a) - sizeOrder(b));
  // A score's target is absolute, and shares a line with the comparison of the same score.
  const keyOf = (row) => (row.unit === '%' ? row.name : `${row.name} ${row.against?.[0]}`);
  const lines = distinct(rows.map(keyOf)).map((key) => {
    const same = rows.filter((row) => keyOf(row) === key);
    const [strictest] = same.filter(hasTarget).sort((a, b) => sizeOrder(a.library) - sizeOrder(b.library));
    const cells = libraries.map((library) => cell(same.filter((row) => row.library === library)));
    return [same[0].name, ...cells, strictest ? describe(strictest).target : ''];
  });
  const titles = libraries.map((library) => (library ? `${formatLibrary(library)} skills` : 'Measured'));
  const table = [['Work', ...titles, 'Target'], ...lines];
  return markdownTable(rows.some(hasTarget) ? table : table.map((cells) => cells.slice(0, -1)));
}

function figures(runs) {
  const rows = rowsOf(runs);
  const targets = rows.filter(hasTarget);
  const listed = (values) => distinct(values).join('; ');
  const sections = Object.entries(SUITES).flatMap(([suite, { about }]) => {
    const own = rows.filter((row) => row.suite === suite);
    return own.length > 0 ? ['', `### \`${suite}\`: ${about}`, '', ...suiteTable(own)] : [];
  });
  return [
    `Measured on ${listed(runs.map(({ at }) => at.slice(0, 10)))}, with ${listed(runs.map(({ machine }) => machine))}.`,
    `Of ${targets.length} figures with a target, ${targets.filter(isMiss).length} miss it; those are in bold.`,
    ...runs
      .filter((run) => run.failure)
      .map((run) => `The run of ${titleOf(run)} failed, so some of its rows are missing.`),
    '',
    '![The distance of each figure from its target](performance.svg)',
    ...sections,
    '',
  ].join('\n');
}

/** The size that the targets are set for, else the largest that was run, and the search scores. */
function chart(runs) {
  const sizes = runs.map(({ library }) => library).filter((library) => typeof library === 'number');
  const size = sizes.length === 0 || sizes.includes(TARGET_SIZE) ? TARGET_SIZE : Math.max(...sizes);
  const shown = runs.filter(({ suite, library }) => suite === 'quality' || (library === size && suite !== 'soak'));
  return drawChart(`Distance from each target, at ${formatLibrary(size)} skills`, worstFirst(rowsOf(shown)));
}

export function writeDocs(runs) {
  const page = readFileSync(join(ROOT, PAGE), 'utf8');
  assert.match(page, FIGURES, `${PAGE} has lost the markers around its figures`);
  writeFileSync(
    join(ROOT, PAGE),
    page.replace(FIGURES, () => figures(runs)),
  );
  writeFileSync(join(ROOT, CHART), chart(runs));
  return [PAGE, CHART];
}
