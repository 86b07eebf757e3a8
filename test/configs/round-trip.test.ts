import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ConfigFile, editConfig } from '../../daemon/configs/config-file.ts';
import { DIALECTS } from '../../daemon/configs/dialects/index.ts';
import { meaningOf, tidy } from '../../daemon/configs/entry.ts';
import { CONFIG_CLIENTS } from '../../protocol/server-entry.ts';
import { savedFile, scratchFolder } from './scratch.ts';

const awkward = fc.constantFrom('"', "'", '\\', '\n', '\t', '\x7f', '#', '//', '/*', ',]', '}', ' = ', 'é', '鍵', '🔑');
const literal = fc.array(fc.oneof(awkward, fc.stringMatching(/^[a-z]{1,4}$/)), { maxLength: 4 }).map((x) => x.join(''));
const name = fc.oneof(
  fc.constantFrom('a', 'b', 'constructor', 'x.y', '10', 'сервер'),
  fc.stringMatching(/^[a-z][a-z /"]{0,5}$/),
);
const variable = fc.stringMatching(/^[A-Z]{1,3}$/);

function entries(client) {
  const expands = !['codex', 'claude-desktop'].includes(client);
  const text = expands
    ? fc.oneof(
        literal,
        fc.tuple(literal, variable).map(([a, b]) => `${a}\${${b}}`),
      )
    : literal;
  const map = fc.dictionary(variable, text, { maxKeys: 3, noNullPrototype: true });
  const extra = fc.dictionary(
    fc.constantFrom('timeout', 'odd key', 'nested'),
    fc.oneof(fc.nat(), fc.boolean(), fc.array(literal, { maxLength: 3 }), fc.dictionary(variable, fc.nat())),
  );
  const shared = { extra, origin: fc.constant(client), disabled: fc.constantFrom(undefined, true) };
  const stdio = fc.record({
    transport: fc.constant('stdio'),
    command: text.map((x) => `run${x}`),
    args: fc.array(text, { maxLength: 4 }),
    env: map,
    ...shared,
  });
  const remotes = client === 'opencode' ? ['http'] : DIALECTS[client].transports.filter((x) => x !== 'stdio');
  if (remotes.length === 0) return stdio.map(tidy);
  const url = text.map((x) => `https://example.invalid/${x}`);
  return fc.oneof(stdio, fc.record({ transport: fc.constantFrom(...remotes), url, headers: map, ...shared })).map(tidy);
}

const ENCODINGS = {
  plain: (text) => Buffer.from(text),
  bom: (text) => Buffer.from(`\ufeff${text}`),
  utf16le: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  utf16be: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

function layouts(client) {
  const { key, syntax } = DIALECTS[client];
  const kept = client === 'opencode' ? '{"type":"local","command":["kept"]}' : '{"command":"kept"}';
  const json = [
    `// top\n{\n\t"n": 9007199254740993, /* é */\n\t"${key}": {\n\t\t"KEPT": ${kept} // why, }\n\t},\n\t"z": 1.50\n}\n`,
    `{\n\t"${key}": {\n\t\t// first\n\t\t"KEPT": ${kept}, /* a */\n\t\t// last\n\t},\n}`,
    `{\n\t"large": ["${'\\\\\\"{:,'.repeat(20_000)}\\\\", []],\n\t"${key}": { "KEPT": ${kept} }\n}\n`,
    `{"z":[1,2],"${key}":{"KEPT":${kept}}}`,
    `{ "${key}": { "KEPT": ${kept}, } }\n`,
    `{\n\t"${key}": {},\n\t"20": 1, "3": 2\n}\n`,
    `{\n\t"${key}": {\n\t\t// none yet\n\t}\n}\n`,
  ];
  const toml = [
    `# top\nn = 9007199254740993\n\n[mcp_servers.KEPT]\n\tcommand = 'kept' # é\n\n# next\n[other]\nz = 1.50\n`,
    `model = "m"`,
    `[mcp_servers]\nKEPT = { command = "kept" }\n`,
    `mcp_servers.KEPT.command = "kept"\nz = 1979-05-27\n`,
    `mcp_servers = { KEPT = { command = "kept" } }\n`,
  ];
  return fc.constantFrom(...(syntax === 'toml' ? toml : json));
}

test.each(CONFIG_CLIENTS)('%s: entries read back the same, and taking them out restores every byte', async (client) => {
  const folder = scratchFolder();
  const servers = fc.uniqueArray(fc.tuple(name, entries(client)), { selector: ([key]) => key, maxLength: 3 });
  const style = fc.record({
    layout: layouts(client),
    newline: fc.constantFrom('\n', '\r\n'),
    indent: fc.constantFrom('\t', '  ', '    '),
    encoding: fc.constantFrom(...Object.keys(ENCODINGS)),
  });
  await fc.assert(
    fc.asyncProperty(style, fc.array(servers, { minLength: 1, maxLength: 3 }), async (look, steps) => {
      const original = ENCODINGS[look.encoding](
        look.layout.replaceAll('\n', look.newline).replaceAll('\t', look.indent),
      );
      const location = { path: savedFile('config', original, folder), client };
      for (const step of [...steps, []]) {
        await editConfig(location, (config) => {
          const wanted = new Map(step);
          for (const key of config.servers().entries.keys()) if (key !== 'KEPT' && !wanted.has(key)) config.remove(key);
          for (const [key, entry] of wanted) config.set(key, entry);
        });
        const config = await ConfigFile.read(location);
        const { entries: read, refused } = config.servers();
        read.delete('KEPT');
        const meanings = (pairs) => new Map([...pairs].map(([key, entry]) => [key, meaningOf(entry)]));
        expect([meanings(read), refused.size]).toEqual([meanings(step), 0]);
        if (look.layout.includes('\n')) expect(config.file.text.replaceAll(look.newline, '')).not.toMatch(/[\r\n]/);
      }
      expect(readFileSync(location.path).toString('latin1')).toBe(original.toString('latin1'));
    }),
    { seed: 6, numRuns: Number(process.env.PROPERTY_RUNS ?? 60) },
  );
});
