import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';

const LINUX = process.platform === 'linux';
const megabytes = (kibibytes) => (Number(kibibytes) * 1024) / 1e6;

function procFigure(pid, file, field) {
  return megabytes(new RegExp(`^${field}:\\s+(\\d+)`, 'm').exec(readFileSync(`/proc/${pid}/${file}`, 'utf8'))[1]);
}

/** Megabytes of proportional set size. macOS has no such figure, so there it is the larger resident size. */
export function memoryOf(...pids) {
  const one = (pid) =>
    LINUX ? procFigure(pid, 'smaps_rollup', 'Pss') : megabytes(execFileSync('ps', ['-o', 'rss=', '-p', `${pid}`]));
  return pids.reduce((sum, pid) => sum + one(pid), 0);
}

/** Megabytes without the store's mapped pages, which grow with every version and which the system can take back. */
export function heapOf(pid) {
  return LINUX ? procFigure(pid, 'status', 'RssAnon') : memoryOf(pid);
}

export function descriptorsOf(pid) {
  if (LINUX) return readdirSync(`/proc/${pid}/fd`).length;
  return execFileSync('lsof', ['-Ff', '-p', `${pid}`], { encoding: 'utf8' }).match(/^f\d/gm).length;
}

/** False also for a process that has ended but that nobody has waited for. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return !LINUX || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
