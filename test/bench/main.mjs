import assert from 'node:assert/strict';
import { existsSync } from 'node:fs';
import { readOptions } from './options.mjs';
import { writeDocs } from './report/docs.mjs';
import { circumstances, loadRuns, saveRun } from './report/results.mjs';
import { closingTable, rowLine, titleOf } from './report/terminal.mjs';
import { SUITES } from './suites/index.mjs';
import { SHIM } from './support/home.mjs';
import { libraryOf } from './support/library.mjs';
import { TEST_DATA } from './support/public-data.mjs';
import { endSuite } from './support/scratch.mjs';

/** A suite that fails keeps the rows that it had, and the others still run. */
async function runSuite({ suite, library }, options) {
  const { quick } = options;
  const run = { suite, library, quick, ...circumstances(), rows: [] };
  const began = performance.now();
  try {
    await SUITES[suite].run({
      options,
      library: library && libraryOf(library),
      rounds: (full) => (quick ? Math.ceil(full / 10) : full),
      sliceMs: quick ? 150 : 500,
      record(name, value, unit, comparison) {
        assert(Number.isFinite(value), `"${name}" measured ${value}`);
        run.rows.push({ name, value, unit, ...comparison });
        console.log(rowLine(run.rows.at(-1)));
      },
    });
  } catch (error) {
    run.failure = error.message;
    console.error(error.stack);
    process.exitCode = 1;
  }
  endSuite();
  console.log(`  (${((performance.now() - began) / 1000).toFixed(1)} s)\n`);
  return run;
}

async function runSuites(options) {
  const runs = [];
  for (const suite of options.suites) {
    const libraries = SUITES[suite].libraries(options.sizes, Boolean(options.suite));
    if (libraries.length === 0) console.log(`${suite}: skipped, as it runs with none of these sizes\n`);
    for (const library of libraries) {
      console.log(titleOf({ suite, library }));
      if (library === 'real' && !TEST_DATA) console.log('  skipped, as SKILLGESTURE_TEST_DATA is not set\n');
      else {
        runs.push(await runSuite({ suite, library }, options));
        saveRun(options.results, runs.at(-1));
      }
    }
  }
  return runs;
}

const options = readOptions();
if (!options.report && !existsSync(SHIM)) {
  console.error('The executables are not built. Run `npm run build` first.');
  process.exit(1);
}
const fresh = options.report ? [] : await runSuites(options);
const runs = loadRuns(options.results);
console.log(closingTable(runs, fresh));
console.log(`Results: ${options.results}`);
if (options.writeDocs) {
  if (runs.length === 0 || runs.some((run) => run.quick)) {
    console.error('The docs were not written: they need saved results, none of them from --quick.');
    process.exitCode = 1;
  } else console.log(`Wrote ${writeDocs(runs).join(' and ')}`);
}
