import { existsSync } from 'node:fs';
import type { ConfigClient, ServerEntry } from '../../protocol/server-entry.ts';
import { type ConfigFile, type ConfigLocation, type EditOptions, editConfig } from './config-file.ts';
import type { UserEnvironment } from './dialects/dialect.ts';
import { DIALECTS } from './dialects/index.ts';

/** The file that holds a client's servers for every project. It may not exist yet. */
export function userConfig(client: ConfigClient, user: UserEnvironment): Required<ConfigLocation> {
  const files = DIALECTS[client].userFiles(user);
  return { client, path: files.find((file) => existsSync(file)) ?? files[0] };
}

/** Adds or replaces one entry of a client's user config, or with `undefined` removes it. */
export async function setUserServer(
  client: ConfigClient,
  user: UserEnvironment,
  name: string,
  entry: ServerEntry | undefined,
  options: EditOptions = {},
): Promise<{ path: string; changed: boolean }> {
  const location = userConfig(client, user);
  const change = (config: ConfigFile): void => {
    // Clients go on to keep their logins in these files.
    config.isPrivate = config.file.stats === undefined;
    if (entry) config.set(name, entry);
    else config.remove(name);
  };
  const { changed } = await editConfig(location, change, options);
  return { path: location.path, changed };
}
