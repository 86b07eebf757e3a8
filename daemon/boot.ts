#!/usr/bin/env node
import { mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { Script } from 'node:vm';
import { BUILD } from '../protocol/build.ts';
import { homePath, resolveHome } from '../protocol/home.ts';
import { AGENT_ARRIVED } from './warm-up.ts';

/*
 * Runs the daemon's bundle with V8's compiled form of it kept from an earlier run, since an agent
 * waits while it compiles. That form is taken after an agent has been served, so it holds the functions that serving one runs;
 * `module.enableCompileCache` needs Node 22.
 */

const WARM_AFTER_MS = 1000;

/** Under load V8 would keep tens of megabytes of garbage. Node's own modules load slower once a flag is set. */
const LEAN_HEAP = '--semi-space-growth-factor=1 --heap-growing-percent=30';
const DEFAULT_HEAP = '--semi-space-growth-factor=2 --heap-growing-percent=0';
const LEAN_AFTER_MS = 200;

function setFlagsFromString(flags: string): void {
  process.getBuiltinModule('node:v8').setFlagsFromString(flags);
}

const flags = parseArgs({ options: { home: { type: 'string' } }, strict: false }).values;
const home = resolveHome(typeof flags.home === 'string' ? flags.home : undefined);
const cacheFolder = join(homePath(home, 'cache'), 'code');
const cacheFile = join(cacheFolder, `${BUILD.builtAt}-${process.version}-${process.arch}.bin`);

function readCache(): Buffer | undefined {
  try {
    return readFileSync(cacheFile);
  } catch {
    return undefined;
  }
}

const filename = join(__dirname, 'daemon.js');
const cachedData = readCache();
const script = new Script(readFileSync(filename).toString('latin1'), { filename, cachedData });
let isCached = cachedData !== undefined && !script.cachedDataRejected;

/** V8 trusts these bytes, so they appear whole and flushed or not at all. Without them the daemon is only slower. */
function writeCache(): void {
  if (isCached) return;
  isCached = true;
  try {
    // A home that has just been deleted must not be made again.
    statSync(home);
    rmSync(cacheFolder, { recursive: true, force: true });
    mkdirSync(cacheFolder, { recursive: true });
    // V8 accepts the cache only under the flags that it was made under, and the next start has the defaults.
    setFlagsFromString(DEFAULT_HEAP);
    const data = script.createCachedData();
    setFlagsFromString(LEAN_HEAP);
    writeFileSync(`${cacheFile}.part`, data, { flush: true });
    renameSync(`${cacheFile}.part`, cacheFile);
  } catch {}
}

process.once(AGENT_ARRIVED, () => {
  process.once('exit', writeCache);
  setTimeout(writeCache, WARM_AFTER_MS).unref();
});

setTimeout(setFlagsFromString, LEAN_AFTER_MS, LEAN_HEAP).unref();
script.runInThisContext()(require);
