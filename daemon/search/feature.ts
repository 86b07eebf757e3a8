import { resolve } from 'node:path';
import type { searchMethods } from '../../protocol/methods/search.ts';
import { requireLocal } from '../caller.ts';
import type { Library } from '../library.ts';
import type { Feature } from '../operations.ts';
import type { Engine } from './engine.ts';
import { describeModel, ModelSettings } from './semantic/settings.ts';

/** Writes are indexed once they have paused for this long, or as soon as somebody searches. */
const QUIET_MS = 500;

export function createSearchFeature(library: Library): Feature<typeof searchMethods> {
  const settings = new ModelSettings(library.store);
  let loading: Promise<Engine> | undefined;
  let quiet: NodeJS.Timeout | undefined;

  function engine(): Promise<Engine> {
    loading ??= import('./engine.ts').then(({ Engine }) => new Engine(library, settings));
    return loading;
  }

  function updateInBackground(): void {
    engine()
      .then(({ indexer }) => indexer.update())
      .catch((error: unknown) => library.log.warn({ err: error }, 'could not update the search index'));
  }

  function onWrite(): void {
    quiet = quiet?.refresh() ?? setTimeout(updateInBackground, QUIET_MS).unref();
  }
  library.skills.on('committed', onWrite);

  return {
    handlers: {
      'skills.search': async (caller, args) => (await engine()).search(caller, args),
      'embeddings.use': async (caller, args) => {
        const from = requireLocal(caller, 'Choosing a model').folder;
        const inUse = await (await engine()).models.use(
          'folder' in args ? { folder: resolve(from, args.folder) } : args,
        );
        updateInBackground();
        return inUse;
      },
      'embeddings.off': async () => {
        const wasOn = settings.get() !== undefined;
        await settings.set(undefined);
        await (await loading)?.models.stop();
        return { wasOn };
      },
    },
    reload: async () => (await loading)?.models.reload(),
    async stop() {
      library.skills.off('committed', onWrite);
      clearTimeout(quiet);
      await (await loading)?.stop();
    },
    async status() {
      const setting = settings.get();
      if (!setting) return { settings: { search: 'lexical' } };
      const models = (await loading)?.models;
      const similarity = await models?.current;
      const model = describeModel(setting);
      const problem = models?.problem ?? similarity?.problem;
      const backlog = similarity?.backlog ? ` (${similarity.backlog} still to embed)` : '';
      return {
        settings: { search: `hybrid, with ${model}${backlog}` },
        problems: problem
          ? [{ severity: 'warning', file: model, message: `Search is lexical for now. ${problem}` }]
          : [],
      };
    },
  };
}
