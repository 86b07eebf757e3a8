import { describe, distanceOf, isMiss } from './rows.mjs';

const WIDTH = 900;
const TOP = 74;
const ROW_HEIGHT = 19;
const PLOT = { left: 440, right: 770 };
const TICKS = [1 / 16, 1 / 4, 1, 4, 16];
const COLOURS = { met: '#1f6fb2', miss: '#c2410c', text: '#1f2328', faint: '#59636e', grid: '#d8dee4' };

const escaped = (text) => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');

function label(x, y, content, { anchor = 'start', fill = COLOURS.text, size = 12 } = {}) {
  return `<text x="${x}" y="${y}" text-anchor="${anchor}" fill="${fill}" font-size="${size}">${escaped(content)}</text>`;
}

/** On a log scale, twice too slow and twice as fast as needed are equally far from the target. */
function xOf(distance) {
  const [least, most] = [TICKS[0], TICKS.at(-1)];
  const share = Math.log(Math.min(most, Math.max(least, distance)) / least) / Math.log(most / least);
  return Math.round(PLOT.left + share * (PLOT.right - PLOT.left));
}

function bar(row, index) {
  const y = TOP + index * ROW_HEIGHT;
  const [from, to] = [xOf(1), xOf(distanceOf(row))].sort((a, b) => a - b);
  const fill = isMiss(row) ? COLOURS.miss : COLOURS.met;
  const { ratio, value } = describe(row);
  return [
    label(PLOT.left - 10, y + 13, row.name, { anchor: 'end' }),
    `<rect x="${from}" y="${y + 3}" width="${Math.max(2, to - from)}" height="${ROW_HEIGHT - 6}" fill="${fill}"/>`,
    label(PLOT.right + 10, y + 13, ratio || value, { fill: isMiss(row) ? fill : COLOURS.faint }),
  ];
}

/** One bar for each row, from its target to what was measured. */
export function drawChart(title, rows) {
  const bottom = TOP + rows.length * ROW_HEIGHT;
  const axis = TICKS.flatMap((tick) => [
    `<path d="M${xOf(tick)} ${TOP - 4}V${bottom}" stroke="${tick === 1 ? COLOURS.text : COLOURS.grid}"/>`,
    label(xOf(tick), TOP - 10, tick === 1 ? 'target' : `${Math.max(tick, 1 / tick)}×`, { anchor: 'middle' }),
  ]);
  const size = `width="${WIDTH}" height="${bottom + 16}"`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="0 0 ${WIDTH} ${bottom + 16}" font-family="Helvetica, Arial, sans-serif">`,
    `<title>${escaped(title)}</title>`,
    `<rect ${size} fill="#ffffff"/>`,
    label(16, 28, title, { size: 16 }),
    label(xOf(1) - 12, TOP - 30, 'better', { anchor: 'end', fill: COLOURS.met }),
    label(xOf(1) + 12, TOP - 30, 'missed', { fill: COLOURS.miss }),
    ...axis,
    ...rows.flatMap(bar),
    '</svg>\n',
  ].join('\n');
}
