import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { availableParallelism, cpus, totalmem, type } from 'node:os';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { ROOT } from '../support/home.mjs';

/** What a figure was measured on. */
export function circumstances() {
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB`;
  const git = spawnSync('git', ['describe', '--always', '--dirty'], { cwd: ROOT, encoding: 'utf8' });
  return {
    machine: `${cpus()[0]?.model.trim()}, ${availableParallelism()} cores, ${memory}, ${type()}, Node ${process.versions.node}`,
    commit: git.stdout?.trim() || undefined,
    at: new Date().toISOString(),
  };
}

export function loadRuns(file) {
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')).runs : [];
}

/** Replaces the saved run of the same suite and library, and keeps all others. */
export function saveRun(file, run) {
  const others = loadRuns(file).filter(({ suite, library }) => suite !== run.suite || library !== run.library);
  mkdirSync(dirname(file), { recursive: true });
  writeFileAtomic.sync(file, `${JSON.stringify({ runs: [...others, run] }, null, 2)}\n`);
}
