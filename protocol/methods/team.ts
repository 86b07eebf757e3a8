import * as z from 'zod';
import { method, ROLES, type Role } from '../method.ts';
import { count, folder, nothing, skillName, workspaceName } from '../values.ts';
import { remoteSyncMethods } from './remote-sync.ts';

export interface Identity {
  user: string;
  role: Role;
  /** A request that names none of them works in the first. */
  workspaces: string[];
}

export interface TokenInfo extends Identity {
  id: string;
  state: 'active' | 'expired' | 'revoked';
  createdAt: string;
  expiresAt?: string;
  revokedAt?: string;
}

export interface RemoteInfo extends Identity {
  name: string;
  url: string;
  /** Tells the library behind the URL from one that takes its place. */
  libraryId?: string;
}

export interface FileEntry {
  path: string;
  kind: 'manifest' | 'script' | 'reference' | 'asset' | 'other';
  size_bytes: number;
  /** SHA-256, in hex. */
  content_hash: string;
  mime_type: string;
  executable: boolean;
}

export interface SkillFiles {
  id: string;
  name: string;
  description: string;
  version: number;
  revision: number;
  /** Of all pages. */
  file_count: number;
  /** Of its SKILL.md. */
  manifest_hash: string;
  /** Of all its files, with their paths and executable bits. */
  bundle_hash: string;
  files: FileEntry[];
  /** With `content`, the bytes of each of `files`. */
  attachments?: Buffer[];
  next_offset?: number;
}

const shortName = z
  .string()
  .trim()
  .normalize('NFC')
  .regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}._@+-]{0,99}$/u, 'must be up to 100 letters, digits and . _ @ + -');

export const teamMethods = {
  ...remoteSyncMethods,

  /** Replaces the settings in force. Settings that do not work change nothing. */
  'http.enable': method('local', () =>
    z.strictObject({
      listen: z.string().trim().max(300),
      tlsCert: folder.optional(),
      tlsKey: folder.optional(),
      behindProxy: z.string().trim().max(2000).optional(),
      allowHosts: z.array(z.string().trim().max(300)).default([]),
      /** Requests a minute, for each token. */
      rateLimit: z.int().min(1).default(6000),
      timeoutSeconds: z.int().min(1).max(3600).default(60),
      shareExisting: z.boolean().default(false),
    }),
  ).returns<{ url: string; listen: string }>(),

  'http.disable': method('local', nothing).returns<{ wasEnabled: boolean }>(),

  /** The only answer that ever holds the token. */
  'token.create': method('local', () =>
    z.strictObject({
      // Without one case, Alice and alice would be two people with two sets of private records.
      user: shortName.toLowerCase(),
      workspaces: z.array(workspaceName).min(1).max(100),
      role: z.enum(ROLES),
      expires: z.string().trim().max(100).optional(),
    }),
  ).returns<TokenInfo & { token: string }>(),

  'token.list': method('local', nothing).returns<{ tokens: TokenInfo[] }>(),

  /** One token, by its id or by itself, or all those of a user. */
  'token.revoke': method('local', () =>
    z.union([z.strictObject({ id: z.string().trim().max(200) }), z.strictObject({ user: shortName.toLowerCase() })]),
  ).returns<{ revoked: TokenInfo[] }>(),

  /** Tries the token first. A name that is already in use for the same URL gets the new token. */
  'remote.add': method('local', () =>
    z.strictObject({
      name: shortName,
      url: z.string().trim().max(2000),
      token: z
        .string()
        .trim()
        .regex(/^[!-~]{1,500}$/, 'must be the one word that `token create` printed'),
      caFile: folder.optional(),
    }),
  ).returns<RemoteInfo>(),

  'remote.list': method('local', nothing).returns<{ remotes: RemoteInfo[] }>(),

  'remote.remove': method('local', () => z.strictObject({ name: shortName })).returns<RemoteInfo>(),

  /** The files of a stored skill, on or off. With `content` they come in pages; `revision` keeps those consistent. */
  'skills.files': method('read', () =>
    z.strictObject({
      name: skillName,
      path: z.string().max(4096).optional(),
      content: z.boolean().optional(),
      revision: count.optional(),
      offset: count.default(0),
    }),
  ).returns<SkillFiles>(),
};
