import type { Progress } from '../protocol/method.ts';
import { printable } from './terminal.ts';

const BAR_CELLS = 24;
const CLEAR_LINE = '\r\x1b[2K';
let isShowing = false;

/** One line on stderr, and only on a terminal. */
export function showProgress({ label, done, total }: Progress): void {
  if (!process.stderr.isTTY) return;
  const filled = total ? Math.round(Math.min(done / total, 1) * BAR_CELLS) : 0;
  const amount = total ? `${'█'.repeat(filled)}${'░'.repeat(BAR_CELLS - filled)} ${done}/${total}` : done;
  const line = printable(`${label} ${amount}`.replace(/\s+/g, ' '));
  process.stderr.write(CLEAR_LINE + line.slice(0, (process.stderr.columns || 80) - 1));
  isShowing = true;
}

export function clearProgress(): void {
  if (isShowing) process.stderr.write(CLEAR_LINE);
  isShowing = false;
}
