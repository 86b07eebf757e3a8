/*
 * A row is `{ name, value, unit, against?: [baseline, value], atMost?, atLeast? }`. With `against`, the target
 * bounds the ratio to that baseline; without, the value itself.
 */

const ratioOf = ({ value, against }) => against && value / against[1];
export const hasTarget = ({ atMost, atLeast }) => (atMost ?? atLeast) !== undefined;

/** The share of its allowance that a row uses: past 1, the target is missed. */
export function distanceOf(row) {
  const figure = ratioOf(row) ?? row.value;
  if (row.atLeast !== undefined) return row.atLeast / figure;
  return figure <= 0 ? 0 : figure / row.atMost;
}

export const isMiss = (row) => hasTarget(row) && distanceOf(row) > 1;

export function rowsOf(runs) {
  return runs.flatMap(({ suite, library, rows }) => rows.map((row) => ({ suite, library, ...row })));
}

export function worstFirst(rows) {
  return rows.filter(hasTarget).sort((a, b) => distanceOf(b) - distanceOf(a));
}

function formatNumber(number) {
  const digits = Math.abs(number) >= 1000 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 3 };
  return number.toLocaleString('en-US', digits);
}

export const formatLibrary = (library) => (typeof library === 'number' ? formatNumber(library) : (library ?? ''));

function formatQuantity(value, unit) {
  return `${formatNumber(value)}${/^[a-z]/i.test(unit) ? ' ' : ''}${unit}`;
}

export function describe(row) {
  const { value, unit, against, atMost, atLeast } = row;
  const limit = atMost ?? atLeast;
  const targeted = hasTarget(row);
  return {
    library: formatLibrary(row.library),
    value: formatQuantity(value, unit),
    ratio: against ? `${formatNumber(ratioOf(row))}× ${against[0]}` : '',
    baseline: against ? formatQuantity(against[1], unit) : '',
    target: targeted ? `${atMost === undefined ? '≥' : '≤'} ${formatQuantity(limit, against ? '×' : unit)}` : '',
    distance: targeted ? distanceOf(row).toFixed(2) : '',
    verdict: isMiss(row) ? 'MISS' : targeted ? 'met' : '',
  };
}
