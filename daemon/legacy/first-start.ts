import { existsSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import type { Library } from '../library.ts';

/** The original Skillgesture used the same home. Its catalog is imported once; if it is damaged, the daemon does not start. */
export async function importLegacyAtFirstStart(library: Library): Promise<void> {
  const { home, store, log } = library;
  if (store.counter('legacyImports') > 0 || !existsSync(join(home, 'catalog.json'))) return;
  const { importAtOnce } = await import('./import.ts');
  const report = await importAtOnce(library, realpathSync(home), () => store.advance('legacyImports'));
  log.info(report, 'imported the catalog of the original Skillgesture');
}
