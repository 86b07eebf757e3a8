import { constants, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { Script } from 'node:vm';
import { BUILD } from './build.ts';
import { homePath, resolveHome } from './home.ts';

export interface Bundle {
  run(): void;
  /** Keeps the functions compiled so far for the next start, unless this one already came from the cache. */
  cacheCode(): void;
}

/**
 * Compiles one of the bundles beside this executable, from V8's code cache in the home if there is one. Unlike
 * `module.enableCompileCache`, which needs Node 22, that cache can be taken once the work that matters has run.
 * Each `use` has a cache of its own.
 */
export function loadBundle(name: 'daemon' | 'cli' | 'shim', use = 'any'): Bundle {
  const home = homeInArguments();
  const folder = `${homePath(home, 'cache')}/code`;
  const file = `${folder}/${name}-${BUILD.builtAt}-${process.version}-${process.arch}-${use}.bin`;
  const filename = `${__dirname}/${name}.js`;
  const cachedData = readCache(file);
  const script = new Script(readFileSync(filename).toString('latin1'), { filename, cachedData });
  let isCached = cachedData !== undefined && !script.cachedDataRejected;

  function cacheCode(): void {
    if (isCached) return;
    isCached = true;
    // Without the cache a start is only slower, so a full disk or a missing home is no fault.
    try {
      if (statSync(home).uid !== process.getuid?.()) return;
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      // Agents may run this build under several versions of Node, which would otherwise remove each other's caches.
      const isOutdated = (other: string): boolean => Number(other.split('-')[1]) < BUILD.builtAt;
      for (const other of readdirSync(folder).filter(isOutdated)) rmSync(`${folder}/${other}`, { force: true });
      const code = script.createCachedData();
      writeFileSync(`${file}.${process.pid}`, Buffer.concat([code, code]), { flush: true, mode: 0o600 });
      renameSync(`${file}.${process.pid}`, file);
    } catch {}
  }

  return { run: () => script.runInThisContext()(require, __dirname), cacheCode };
}

/**
 * V8 would run damaged code, or crash on it at every start. So the file holds the code twice: comparing its halves
 * costs far less than loading a module for a checksum.
 */
function readCache(file: string): Buffer | undefined {
  try {
    // Opening a FIFO would otherwise wait for ever.
    const twice = readFileSync(file, { flag: (constants.O_RDONLY | constants.O_NONBLOCK) as unknown as string });
    const code = twice.subarray(0, twice.length / 2);
    return twice.subarray(code.length).equals(code) ? code : undefined;
  } catch {
    return undefined;
  }
}

function homeInArguments(): string {
  const { argv } = process;
  const at = argv.findIndex((arg) => arg === '--home' || arg.startsWith('--home='));
  return resolveHome(argv[at] === '--home' ? argv[at + 1] : argv[at]?.slice('--home='.length));
}
