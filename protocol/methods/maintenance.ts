import * as z from 'zod';
import { method } from '../method.ts';
import { CONFIG_CLIENTS, type ConfigClient } from '../server-entry.ts';
import type { StoreCheck } from '../store-check.ts';
import { folder, nothing } from '../values.ts';

export interface Backup extends StoreCheck {
  file: string;
  bytes: number;
  /** `unused`: the store holds no secret, so it needs no key. */
  key: 'included' | 'left out' | 'unused';
}

/** A client's user config, and the entry for Skillgesture in it. */
export interface Registration {
  client: ConfigClient;
  title: string;
  path: string;
  /** Whether the client has left its files in the user's home directory. */
  hasFiles: boolean;
  /** Absent if there is no entry. Without a `command` it is a remote server. */
  entry?: { command?: string; args: string[]; home?: string; disabled: boolean };
  /** Why the file cannot be read. */
  error?: string;
}

export interface RegistrationChange {
  client: ConfigClient;
  title: string;
  path: string;
  action: 'added' | 'updated' | 'removed' | 'unchanged' | 'left alone' | 'failed';
  reason?: string;
}

export const maintenanceMethods = {
  'backup.create': method('local', () =>
    z.strictObject({ file: folder, withKey: z.boolean().default(false) }),
  ).returns<Backup>(),

  /** Fails with `SECRET_UNAVAILABLE` if the key file is missing or does not fit. */
  'key.check': method('local', nothing).returns<{ inUse: boolean }>(),

  'setup.list': method('local', nothing).returns<{ clients: Registration[] }>(),

  /** Points each client at the shim, or with `remove` takes out the entries that point at this home. */
  'setup.apply': method('local', () =>
    z.strictObject({
      clients: z.array(z.enum(CONFIG_CLIENTS)),
      node: folder,
      shim: folder,
      home: folder,
      profile: z.string().optional(),
      remove: z.boolean().default(false),
      dryRun: z.boolean().default(false),
    }),
  ).returns<{ changes: RegistrationChange[] }>(),
};
