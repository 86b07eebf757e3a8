import { messageOf } from '../../../protocol/errors.ts';
import type { EmbeddingsInUse } from '../../../protocol/methods/search.ts';
import type { Args } from '../../../protocol/methods.ts';
import type { Library } from '../../library.ts';
import { Vault } from '../../secrets/vault.ts';
import type { Indexer } from '../indexer.ts';
import type { Embedder } from './embedder.ts';
import { openEndpoint, publicUrl } from './endpoint.ts';
import { describeModel, type ModelSetting, type ModelSettings } from './settings.ts';
import { Similarity, UNRELATED, within } from './similarity.ts';

/** An endpoint may first have to load its model. If it takes longer than this, it is taken on trust. */
const TRIAL_MS = 5000;

/** The model in use, and changing it. */
export class Models {
  /** Settles once the chosen model is open, or has failed to open. */
  current: Promise<Similarity | undefined> = Promise.resolve(undefined);
  /** Why the chosen model could not be opened. */
  problem?: string;

  constructor(
    private readonly library: Library,
    private readonly indexer: Indexer,
    private readonly settings: ModelSettings,
  ) {
    this.reload();
  }

  reload(): void {
    const setting = this.settings.get();
    this.replace(() => setting && this.open(setting));
  }

  async use(choice: Args<'embeddings.use'>): Promise<EmbeddingsInUse> {
    const setting = 'folder' in choice ? choice : this.sealSecrets(choice);
    const embedder = await this.open(setting);
    try {
      const vectors = await within(TRIAL_MS, embedder.embed(UNRELATED));
      await this.settings.set(setting);
      await this.replace(() => embedder);
      return { model: describeModel(setting), dimensions: vectors && Math.max(...vectors.map(({ length }) => length)) };
    } catch (error) {
      await embedder.close();
      throw error;
    }
  }

  async stop(): Promise<void> {
    await this.replace(() => undefined);
  }

  private replace(next: () => Embedder | Promise<Embedder> | undefined): Promise<unknown> {
    this.current = this.current
      .then(async (previous) => {
        await previous?.stop();
        this.problem = undefined;
        const embedder = await next();
        return embedder && new Similarity(embedder, this.indexer, this.library);
      })
      .catch((error: unknown) => {
        this.problem = messageOf(error);
        return undefined;
      });
    return this.current;
  }

  private sealSecrets({ url, model, apiKey }: { url: string; model: string; apiKey?: string }): ModelSetting {
    const setting = { url: publicUrl(url), model };
    if (apiKey === undefined && !url.includes('?')) return setting;
    return { ...setting, sealed: new Vault(this.library.home).seal(JSON.stringify({ url, apiKey })) };
  }

  private async open(setting: ModelSetting): Promise<Embedder> {
    if ('folder' in setting) return (await import('./model2vec.ts')).openModel2Vec(setting.folder);
    const secrets = setting.sealed && JSON.parse(new Vault(this.library.home).open(setting.sealed));
    return openEndpoint({ ...setting, ...secrets });
  }
}
