import type { Database } from 'lmdb';
import type { Store } from '../../store/store.ts';

export type ModelSetting =
  | { folder: string }
  | {
      /** Without its query. */
      url: string;
      model: string;
      /** The whole URL and the API key, encrypted. Absent when there is nothing to hide. */
      sealed?: string;
    };

const KEY = 'embeddings';

export function describeModel(setting: ModelSetting): string {
  return 'folder' in setting ? setting.folder : `${setting.model} at ${setting.url}`;
}

/** Which model the user chose, if any. */
export class ModelSettings {
  private readonly table: Database<ModelSetting, string>;

  constructor(private readonly store: Store) {
    this.table = store.table('search.settings');
  }

  get(): ModelSetting | undefined {
    return this.table.get(KEY);
  }

  set(setting: ModelSetting | undefined): Promise<void> {
    return this.store.write(() => {
      if (setting) this.table.putSync(KEY, setting);
      else this.table.removeSync(KEY);
    });
  }
}
