import { setTimeout as delay } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { Store } from '../../daemon/store/store.ts';
import { sandbox } from '../support/sandbox.ts';

test('the lasting read transaction sees every settled write, and tables that open after it began', async () => {
  const home = sandbox().folder('home');
  const earlier = await Store.open(home);
  const written = earlier.table('late');
  await earlier.write(() => written.putSync('key', 'kept'));
  await earlier.close();

  const store = await Store.open(home);
  onTestFinished(() => store.close());
  const table = store.table('early');
  for (const value of [1, 2, 3]) {
    await store.write(() => table.putSync('key', value));
    expect(table.get('key', store.lasting)).toBe(value);
    // By now lmdb has let go of the transaction.
    await delay(5);
    expect(table.get('key', store.lasting)).toBe(value);
  }
  expect(store.table('late').get('key', store.lasting)).toBe('kept');
});
