import { randomBytes, randomUUID } from 'node:crypto';
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { SkillgestureError } from '../../protocol/errors.ts';
import type { TokenInfo } from '../../protocol/methods/team.ts';
import type { Args, Result } from '../../protocol/methods.ts';
import { OWNER } from '../caller.ts';
import { hashBytes } from '../folders/files.ts';
import type { StoredToken, TeamTable } from './table.ts';

const UNIT_SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800, y: 31_536_000 };

/** A revocation is also a file beside the store, so that restoring an older backup does not undo it. */
function revocationFile({ store }: TeamTable, { id }: StoredToken): string {
  return join(store.home, 'revoked-tokens', id);
}

export function withRevocation(table: TeamTable, token: StoredToken): StoredToken {
  const revokedAt = token.revokedAt ?? statSync(revocationFile(table, token), { throwIfNoEntry: false })?.mtimeMs;
  return { ...token, revokedAt };
}

export function stateOf({ revokedAt, expiresAt }: StoredToken): TokenInfo['state'] {
  if (revokedAt !== undefined) return 'revoked';
  return expiresAt !== undefined && expiresAt <= Date.now() ? 'expired' : 'active';
}

export async function createToken(table: TeamTable, args: Args<'token.create'>): Promise<Result<'token.create'>> {
  const { user, role, expires } = args;
  if (user === OWNER) {
    throw new SkillgestureError('INVALID_INPUT', `user: "${OWNER}" is this machine's own user. Choose another name.`);
  }
  // With 256 random bits there is nothing to guess, so a fast hash without salt is enough.
  const token = `sg_${randomBytes(32).toString('hex')}`;
  const stored: StoredToken = {
    id: randomBytes(6).toString('hex'),
    user,
    role,
    workspaces: [...new Set(args.workspaces)],
    createdAt: Date.now(),
    expiresAt: expires === undefined ? undefined : expiryOf(expires),
  };
  await table.store.write(() => {
    table.set('libraryId', '', table.get('libraryId') ?? randomUUID());
    table.set('token', hashBytes(token), stored);
  });
  return { token, ...describe(stored) };
}

export function listTokens(table: TeamTable): Result<'token.list'> {
  const tokens = table.all('token').map(({ value }) => withRevocation(table, value));
  return { tokens: tokens.sort((a, b) => a.createdAt - b.createdAt).map(describe) };
}

export function revokeTokens(table: TeamTable, args: Args<'token.revoke'>): Promise<Result<'token.revoke'>> {
  return table.store.write(() => {
    const found = table
      .all('token')
      .filter(({ key, value }) =>
        'user' in args ? value.user === args.user : value.id === args.id || key === hashBytes(args.id),
      );
    if (found.length === 0) {
      throw new SkillgestureError('NOT_FOUND', 'There is no such token. `skillgesture token list` shows them.');
    }
    for (const { key, value } of found) {
      const file = revocationFile(table, value);
      mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
      writeFileSync(file, '', { mode: 0o600, flush: true });
      value.revokedAt ??= Date.now();
      table.set('token', key, value);
    }
    return { revoked: found.map(({ value }) => describe(value)) };
  });
}

function describe(token: StoredToken): TokenInfo {
  const time = (at: number | undefined): string | undefined => (at ? new Date(at).toISOString() : undefined);
  return {
    ...token,
    state: stateOf(token),
    createdAt: new Date(token.createdAt).toISOString(),
    expiresAt: time(token.expiresAt),
    revokedAt: time(token.revokedAt),
  };
}

function expiryOf(text: string): number {
  const [, amount, unit = ''] = /^(\d{1,5}) ?([smhdwy])$/.exec(text) ?? [];
  const date = /^\d{4}-\d\d-\d\d/.test(text) ? Date.parse(text) : Number.NaN;
  const at = amount ? Date.now() + Number(amount) * (UNIT_SECONDS[unit] ?? 0) * 1000 : date;
  if (at > Date.now()) return at;
  const message = 'expires: give a span such as 30m, 12h or 90d, or a date to come, such as 2030-06-30.';
  throw new SkillgestureError('INVALID_INPUT', message);
}
