import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { Command, InvalidArgumentError } from 'commander';
import { SUITES } from './suites/index.mjs';

const SMALLEST_SIZE = 100;

function suiteNames(text) {
  const names = text.split(',');
  const unknown = names.find((name) => !Object.hasOwn(SUITES, name));
  if (unknown === undefined) return names;
  throw new InvalidArgumentError(`There is no suite "${unknown}". Choose from ${Object.keys(SUITES).join(', ')}.`);
}

function sizes(text) {
  return text.split(',').map((size) => {
    if (size === 'real') return size;
    if (/^\d+$/.test(size) && Number(size) >= SMALLEST_SIZE) return Number(size);
    throw new InvalidArgumentError(`"${size}" is neither "real" nor a whole number from ${SMALLEST_SIZE} up.`);
  });
}

function wholeNumber(text) {
  if (/^[1-9]\d*$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It takes a whole number above 0.');
}

export function readOptions() {
  const suiteLines = Object.entries(SUITES).map(
    ([name, { about, onRequest }]) => `  ${name.padEnd(12)}${about}${onRequest ? ' (only when named)' : ''}`,
  );
  const options = new Command('npm run bench --')
    .description('Measures the built executables beside their baselines.')
    .option('--suite <names>', 'the suites to run, with commas between', suiteNames)
    .option('--sizes <sizes>', 'numbers of generated skills, or "real" (default: 100,10000,real)', sizes)
    .option('--quick', 'check that the suites work: 100 skills and few rounds, saved apart from real results')
    .option('--results <file>', 'the JSON file to merge results into (default: ~/.cache/skillgesture/bench.json)')
    .option('--report', 'run nothing, and use the saved results')
    .option('--write-docs', 'rewrite the figures in docs/performance.md, and draw its chart')
    .option('--peer-node <path>', 'a Node 22 or later for rulesync, if this one is older', (path) => resolve(path))
    .option('--soak-seconds <count>', 'how long the soak lasts (default: 300)', wholeNumber)
    .option('--soak-agents <count>', 'how many agents it has (default: 64)', wholeNumber)
    .option('--soak-kills <count>', 'how often it kills the daemon (default: 20)', wholeNumber)
    .addHelpText('after', `\nSuites:\n${suiteLines.join('\n')}`)
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse()
    .opts();
  const cache = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'skillgesture');
  return {
    ...options,
    suites: options.suite ?? Object.keys(SUITES).filter((name) => !SUITES[name].onRequest),
    sizes: options.sizes ?? (options.quick ? [SMALLEST_SIZE] : [SMALLEST_SIZE, 10_000, 'real']),
    results: resolve(options.results ?? join(cache, options.quick ? 'bench-quick.json' : 'bench.json')),
  };
}
