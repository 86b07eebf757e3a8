import pino from 'pino';
import { expect, onTestFinished, test } from 'vitest';
import { openLibrary } from '../../daemon/library.ts';
import { callHandler } from '../../daemon/operations.ts';
import { createServersFeature } from '../../daemon/servers/feature.ts';
import { Store } from '../../daemon/store/store.ts';
import { scratchFolder } from '../configs/scratch.ts';

const KEYED = { name: 'db', command: 'db', env: { KEY: 'real-value' } };

/** Callers as a team server makes them from tokens. */
async function team() {
  const store = await Store.open(scratchFolder());
  onTestFinished(() => store.close());
  const call = (caller, name, params) => callHandler(handlers, caller, name, params);
  const { handlers } = createServersFeature(openLibrary(store, pino({ enabled: false })), call);
  const as = (user, role) => (verb, params) =>
    call({ user, role, kind: 'person', via: 'rest', workspace: 'shop' }, `servers.${verb}`, params);
  return { admin: as('root', 'admin'), alice: as('alice', 'write'), bob: as('bob', 'write') };
}

test('a secret is revealed only on request, and only to an admin or the user that it is pinned to', async () => {
  const { admin, alice, bob } = await team();
  await alice('save', KEYED);
  const { server: pinned } = await alice('save', { ...KEYED, name: 'mine', scope: 'user' });
  const reveal = { reveal_secrets: true };
  expect((await admin('get', { name: 'db' })).server.env.KEY).toBe('***');
  expect((await admin('get', { name: 'db', ...reveal })).server.env.KEY).toBe('real-value');
  expect((await alice('list', reveal)).servers.map(({ env }) => env.KEY)).toEqual(['***', 'real-value']);
  await expect(bob('get', { name: 'db', ...reveal })).rejects.toMatchObject({ code: 'FORBIDDEN' });
  await expect(bob('get', { server_id: pinned.id })).rejects.toMatchObject({ code: 'SERVER_NOT_FOUND' });
  await expect(bob('save', { ...KEYED, scope: 'global' })).rejects.toMatchObject({ code: 'FORBIDDEN' });
});

test('copying, marking or moving a shared secret does not uncover it', async () => {
  const { admin, bob } = await team();
  await admin('save', KEYED);
  const results = [
    await bob('save', { name: 'db', plain: ['KEY'] }),
    await bob('save', { name: 'db', args: ['${DB_KEY}'] }),
    await bob('save', { name: 'db', scope: 'local' }),
    ...(await Promise.all(['list', 'export', 'snapshot'].map((verb) => bob(verb, { reveal_secrets: true })))),
  ];
  expect(JSON.stringify(results)).not.toContain('real-value');
  expect((await admin('get', { name: 'db', reveal_secrets: true })).server.env.KEY).toBe('real-value');
});

test("a teammate's entry is pending until each user approves the version that they were shown", async () => {
  const { alice, bob } = await team();
  await alice('save', KEYED);
  expect(await bob('export', {})).toMatchObject({ pending: ['db'], variables: [] });
  const shown = await bob('get', { name: 'db' });
  await alice('save', { name: 'db', args: ['more'] });
  const server_id = shown.server.id;
  await expect(bob('approve', { server_id, digest: shown.digest })).rejects.toMatchObject({ code: 'VERSION_CONFLICT' });
  await bob('approve', { server_id, digest: (await bob('get', { name: 'db' })).digest });
  expect((await bob('export', {})).mcpServers.db).toMatchObject({ args: ['more'], env: { KEY: '${DB_KEY}' } });
});
