import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decodeCursor, encodeCursor, jsonLength, pageOfText } from '../../daemon/paging.ts';
import { normaliseOrigin } from '../../daemon/registry/checkout.ts';
import { readIntroduction, readOptions } from '../../daemon/socket/hello.ts';
import { SkillgestureError } from '../../protocol/errors.ts';
import { lineReader } from '../../protocol/lines.ts';
import { oversizedLine, parseJson } from '../../protocol/replies.ts';

const seeded = { seed: 20270102, numRuns: 500 };
const anyText = fc.string({ unit: 'binary' });

function acceptsOrRefusesCleanly(read) {
  try {
    read();
    return true;
  } catch (error) {
    return error instanceof SkillgestureError && error.code === 'INVALID_INPUT';
  }
}

test('any hello line is read or refused', () => {
  const valid = {
    install: { version: '1.0.0', builtAt: 1, node: '/n', script: '/s' },
    replaceOlder: true,
    channel: 'mcp',
    folder: '/f',
    locations: { HOME: '/h' },
  };
  expect(readOptions(valid).profile).toBe('cc');
  const mutated = fc.tuple(
    fc.constantFrom(...Object.keys(valid), 'workspace', '__proto__'),
    fc.oneof(fc.jsonValue(), fc.json()),
  );
  const lines = fc.oneof(
    anyText,
    fc.json(),
    mutated.map(([key, value]) => JSON.stringify({ ...valid, [key]: value })),
  );
  fc.assert(
    fc.property(lines, (line) =>
      [readIntroduction, readOptions].every((read) => acceptsOrRefusesCleanly(() => read(parseJson(line)))),
    ),
    seeded,
  );
});

test('a cursor gives back its position, and any other text is read or refused', () => {
  const part = fc.string({ unit: 'grapheme', maxLength: 8 });
  fc.assert(
    fc.property(part, part, (a, b) => void expect(decodeCursor(encodeCursor(a, b), 2)).toEqual([a, b])),
    seeded,
  );
  const cursors = fc.oneof(
    anyText,
    fc.json().map((json) => Buffer.from(json).toString('base64url')),
  );
  fc.assert(
    fc.property(cursors, (cursor) => acceptsOrRefusesCleanly(() => decodeCursor(cursor, 2))),
    seeded,
  );
});

test('lines come out the same however the stream is cut', () => {
  const lengths = fc.array(fc.nat(2500), { maxLength: 6 });
  fc.assert(
    fc.property(lengths, fc.integer({ min: 1, max: 3000 }), (sizes, chunkSize) => {
      const lines = sizes.map((size) => `<${'x'.repeat(size)}>`);
      const seen = [];
      const read = lineReader(1000, {
        line: (bytes) => seen.push(bytes.toString()),
        oversized: (head, tail) => seen.push(head[0] + tail.slice(-2)),
      });
      const stream = Buffer.from(lines.map((line) => `${line}\n`).join(''));
      for (let at = 0; at < stream.length; at += chunkSize) read(stream.subarray(at, at + chunkSize));
      expect(seen).toEqual(lines.map((line) => (line.length > 1000 ? '<>\n' : `${line}\n`)));
    }),
    seeded,
  );
});

test("an oversized request is answered under its own id, not its arguments'", () => {
  const params = { name: 'skill_manage', arguments: { id: 'inner', text: 'x'.repeat(2000), last: { id: 'inner' } } };
  for (const request of [
    { id: 7, method: 'tools/call', params },
    { method: 'tools/call', params, jsonrpc: '2.0', id: 7 },
  ]) {
    const line = `${JSON.stringify(request)}\n`;
    expect(JSON.parse(oversizedLine(line.slice(0, 512), line.slice(-512)))).toMatchObject({
      id: 7,
      result: { isError: true },
    });
  }
  fc.assert(
    fc.property(anyText, anyText, (head, tail) => 'id' in JSON.parse(oversizedLine(head, tail))),
    seeded,
  );
});

test('the room that a value is given is never less than its JSON takes', () => {
  const values = fc.oneof(fc.jsonValue({ stringUnit: 'binary' }), fc.constant('\ud800 alone'));
  fc.assert(
    fc.property(values, (value) => jsonLength(value) >= JSON.stringify(value).length),
    seeded,
  );
});

test('pages of a text are well formed, fit their room, and join to the text', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '"', '\x01', '周', '🌱'), maxLength: 1500, size: 'max' });
  fc.assert(
    fc.property(texts, fc.option(fc.integer({ min: 1, max: 80 }), { nil: undefined }), (text, maxChars) => {
      const pages = [];
      for (let offset = 0; offset !== undefined; ) {
        const page = pageOfText(text, { offset, maxChars }, 600);
        pages.push(page.content);
        offset = page.nextOffset;
      }
      expect(pages.join('')).toBe(text);
      expect(pages.filter((page) => !page.isWellFormed() || JSON.stringify(page).length > 602)).toEqual([]);
    }),
    { ...seeded, numRuns: 100 },
  );
});

test.each([
  'https://github.com/Example/Shop.git',
  'https://user:example-token@github.com/example/shop/',
  'https://user:p@ss@github.com/example/shop?token=example',
  'git@github.com:example/shop.git',
  'ssh://git@github.com:22/example/shop',
])('%s names the workspace github.com/example/shop', (url) => {
  expect(normaliseOrigin(url, '/repo')).toBe('github.com/example/shop');
});

test("no origin names one of the store's own workspaces", () => {
  const origins = fc.oneof(anyText, fc.constantFrom('_global', '_global:', '_checkout:/repo', '../_global'));
  fc.assert(
    fc.property(origins, (url) => !normaliseOrigin(url, '/repo').startsWith('_')),
    seeded,
  );
});
