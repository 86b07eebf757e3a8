import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

async function useEverything(box) {
  await box.cli(['start']);
  const agent = await box.agent();
  expect(await agent.ok('skills_list')).toMatchObject({ skills: [] });
  await agent.client.close();
  expect(await box.cli(['status'])).toMatchObject({ running: true });
  await box.killDaemons('SIGTERM');
}

test('a code cache that is damaged in the middle is made again, and a sound one is kept', async () => {
  const box = sandbox();
  const folder = join(box.home, 'cache/code');
  await useEverything(box);
  const names = readdirSync(folder).sort();
  expect(names.map((name) => name.split('-')[0])).toEqual(['cli', 'daemon', 'shim']);
  const contents = () => names.map((name) => readFileSync(join(folder, name)));
  const unchanged = (before) => contents().map((bytes, at) => bytes.equals(before[at]));

  const damaged = contents().map((bytes) => bytes.fill(0, 4096, 8192));
  for (const [at, name] of names.entries()) writeFileSync(join(folder, name), damaged[at]);
  await useEverything(box);
  expect(unchanged(damaged)).toEqual([false, false, false]);

  const sound = contents();
  await useEverything(box);
  expect(unchanged(sound)).toEqual([true, true, true]);
});

test('a FIFO in the place of a code cache holds nothing up', async () => {
  const box = sandbox();
  const folder = join(box.home, 'cache/code');
  await useEverything(box);
  const files = readdirSync(folder).map((name) => join(folder, name));
  for (const file of files) rmSync(file);
  execFileSync('mkfifo', files);
  await useEverything(box);
});
