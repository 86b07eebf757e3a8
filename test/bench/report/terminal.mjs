import { describe, formatLibrary, isMiss, rowsOf, worstFirst } from './rows.mjs';

export const titleOf = ({ suite, library }) => (library ? `${suite}, ${formatLibrary(library)} skills` : suite);

export function rowLine(row) {
  const { value, ratio, baseline, target, verdict } = describe(row);
  const cells = [row.name.padEnd(58), value.padStart(12), (ratio && `${ratio} (${baseline})`).padEnd(32)];
  return `  ${cells.join('  ')}${target && `  ${target}: ${verdict}`}`.trimEnd();
}

/** Every row that has a target. Those that `fresh` runs did not measure again are marked as earlier. */
export function closingTable(runs, fresh) {
  const earlier = (run) => fresh.length > 0 && !fresh.some(({ at }) => at === run.at);
  const marked = runs.flatMap((run) => rowsOf([run]).map((row) => ({ ...row, earlier: earlier(run) })));
  const rows = worstFirst(marked);
  const lines = [
    ['', 'DISTANCE', 'WORK', 'SKILLS', 'MEASURED', 'RATIO', 'TARGET', ''],
    ...rows.map((row) => {
      const { verdict, distance, library, value, ratio, target } = describe(row);
      return [verdict, distance, row.name, library, value, ratio, target, row.earlier ? '(earlier run)' : ''];
    }),
  ];
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const align = (cells) => cells.map((cell, column) => cell.padEnd(widths[column])).join('  ');
  return [
    ...lines.map((cells) => align(cells).trimEnd()),
    '',
    `${rows.filter(isMiss).length} of ${rows.length} targets missed. A distance above 1 is a miss.`,
    ...runs.filter((run) => run.failure).map((run) => `FAILED, so rows are missing: ${titleOf(run)}: ${run.failure}`),
  ].join('\n');
}
