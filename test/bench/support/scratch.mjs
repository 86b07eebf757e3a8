import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { constants, tmpdir } from 'node:os';
import { join } from 'node:path';

const REMOVAL = { recursive: true, force: true, maxRetries: 5 };
const children = new Set();
const endings = [];
let root;

function scratchRoot() {
  if (root) return root;
  root = realpathSync(mkdtempSync(join(tmpdir(), 'sg-bench-')));
  process.on('exit', () => {
    endProcesses();
    rmSync(root, REMOVAL);
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => process.exit(128 + constants.signals[signal]));
  }
  return root;
}

function folderIn(area, label) {
  mkdirSync(join(scratchRoot(), area), { recursive: true });
  return mkdtempSync(join(root, area, `${label}-`));
}

/** A new folder that lasts until the suite ends. */
export const suiteFolder = (label) => folderIn('suite', label);
/** A new folder that lasts until the benchmark ends. */
export const sharedFolder = (label) => folderIn('shared', label);

/** Starts a child that ends with the suite. It sees none of the user's variables, such as NODE_OPTIONS. */
export function start(command, args, options = {}) {
  const child = spawn(command, args, { cwd: scratchRoot(), env: { PATH: process.env.PATH }, ...options });
  // A detached child leads a process group, which ends with it.
  const target = options.detached ? -child.pid : child.pid;
  if (child.pid) children.add(target);
  child.once('exit', () => children.delete(target));
  child.stdin?.on('error', () => {});
  return child;
}

/** Runs a command to its end, and gives its output and how long it took. */
export function run(command, args, { exitCodes = [0], ...options } = {}) {
  return new Promise((resolve, reject) => {
    const began = performance.now();
    const child = start(command, args, options);
    const output = { stdout: '', stderr: '' };
    for (const name of Object.keys(output))
      child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
    child.stdin.end();
    child.on('error', reject).on('close', (code, signal) => {
      if (exitCodes.includes(code)) return resolve({ ms: performance.now() - began, stdout: output.stdout });
      const said = (output.stderr + output.stdout).trim().slice(0, 600);
      reject(new Error(`${[command, ...args].join(' ')} ended with ${signal ?? code}: ${said}`));
    });
  });
}

/** For ending processes that a child has detached. It also runs when the benchmark is interrupted. */
export const whenSuiteEnds = (end) => endings.push(end);

export function endSuite() {
  endProcesses();
  rmSync(join(scratchRoot(), 'suite'), REMOVAL);
}

function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch (error) {
    if (error.code !== 'ESRCH') throw error;
  }
}

function endProcesses() {
  children.forEach(kill);
  for (const end of endings.splice(0)) end();
  // A shim may have been starting a daemon just then, so look until none is left.
  for (let pids = scratchHomeUsers(); pids.length > 0; pids = scratchHomeUsers()) pids.forEach(kill);
}

/** Daemons detach from whoever starts them, so they are known by a home that only this run can have named. */
function scratchHomeUsers() {
  // In a process group of its own, a second Ctrl-C cannot reach it.
  const listing = execFileSync('ps', ['-axww', '-o', 'pid=,command='], { encoding: 'utf8', detached: true });
  return listing
    .split('\n')
    .filter((line) => line.includes(`--home ${root}/`))
    .map((line) => Number.parseInt(line, 10));
}
