import { existsSync, readFileSync, watchFile } from 'node:fs';
import { homePath } from '../protocol/home.ts';
import { parseJson } from '../protocol/replies.ts';
import type { Report } from './command.ts';
import { printable, writeOutput } from './terminal.ts';

const LEVELS: Record<number, string> = { 10: 'trace', 20: 'debug', 30: 'info', 40: 'warn', 50: 'error', 60: 'fatal' };
const FOLLOW_INTERVAL_MS = 250;

/** Reads the files and not the daemon, as the log matters most when the daemon cannot start. */
export function showLogs(
  home: string,
  options: { lines: number; follow?: boolean; json: boolean },
): Report | undefined {
  const file = homePath(home, 'log');
  let current = wholeLines(file);
  const all = current.length < options.lines ? [...wholeLines(`${file}.1`), ...current] : current;
  const last = all.slice(Math.max(all.length - options.lines, 0));
  if (!options.follow) {
    const entries = last.map((line) => parseJson(line) ?? { msg: line });
    return { data: { file, entries }, text: () => (all.length > 0 ? last.map(describe) : [`${file} is empty.`]) };
  }
  const print = (lines: string[]): void => {
    for (const line of lines) writeOutput(`${printable(options.json ? line : describe(line))}\n`);
  };
  print(last);
  watchFile(file, { interval: FOLLOW_INTERVAL_MS }, () => {
    const before = current;
    current = wholeLines(file);
    const wasRotated = before[0] !== current[0];
    print(
      wasRotated && before.length > 0
        ? [...wholeLines(`${file}.1`).slice(before.length), ...current]
        : current.slice(before.length),
    );
  });
  return undefined;
}

function wholeLines(file: string): string[] {
  return existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : [];
}

function describe(line: string): string {
  const entry = parseJson(line) as { time: string; level: number; msg: string; pid: number } | undefined;
  if (!entry) return line;
  const { time, level, msg, pid: _, ...fields } = entry;
  const details = Object.entries(fields).map(([name, value]) => ` ${name}=${JSON.stringify(value)}`);
  return `${time} ${(LEVELS[level] ?? '').padEnd(5)} ${msg}${details.join('')}`;
}
