import { execFileSync } from 'node:child_process';
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ConfigFile, editConfig } from '../../daemon/configs/config-file.ts';
import { toPlainObject } from '../../daemon/configs/entry.ts';
import { conceal } from '../../daemon/secrets/conceal.ts';
import { scratchFolder } from './scratch.ts';

const data = process.env.SKILLGESTURE_TEST_DATA;
const shapes = ({ entries }) => Object.fromEntries([...entries].map(([name, entry]) => [name, toPlainObject(entry)]));

test.skipIf(!data)('every config case reads as expected and survives an edit', async () => {
  const out = scratchFolder();
  execFileSync(process.execPath, [join(data, 'cases/make-cases.mjs'), out]);
  const { cases } = JSON.parse(readFileSync(join(out, 'mcp/expected.json'), 'utf8'));
  expect(Object.keys(cases).length).toBeGreaterThan(10);

  for (const [name, expected] of Object.entries(cases)) {
    const path = join(out, 'mcp', name, expected.file);
    const before = readFileSync(path, 'utf8');
    const add = () => editConfig({ path }, (config) => config.set('added', { transport: 'stdio', command: 'added' }));
    if (expected.refusedFile) {
      await expect(add(), name).rejects.toThrow(new RegExp(expected.refusedFile.mustMatch));
      expect(readFileSync(path, 'utf8'), name).toBe(before);
      continue;
    }
    await add();
    const config = await ConfigFile.read({ path });
    const servers = config.servers();
    expect(config.client, name).toBe(/claude|flat/.test(expected.format) ? 'claude-code' : expected.format);
    expect(shapes(servers), name).toEqual({ ...expected.servers, added: { type: 'stdio', command: 'added' } });
    for (const [project, local] of Object.entries(expected.projectServers ?? {})) {
      expect(shapes(config.servers(project)), name).toEqual(local);
    }
    for (const [server, { mustMatch }] of Object.entries(expected.refusedServers ?? {})) {
      expect(servers.refused.get(server).message, name).toMatch(new RegExp(mustMatch));
    }
    const templates = JSON.stringify([...servers.entries.values()].map((entry) => conceal(entry).template));
    for (const secret of expected.secrets ?? []) expect(templates, name).not.toContain(secret);
    for (const text of expected.survive.text ?? []) expect(config.file.text, name).toContain(text);
    for (const text of expected.survive.absent ?? []) expect(config.file.text, name).not.toContain(text);
    if (expected.survive.mode) expect((statSync(path).mode & 0o777).toString(8), name).toBe(expected.survive.mode);
  }
});
