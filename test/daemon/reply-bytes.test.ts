import fc from 'fast-check';
import { expect, test } from 'vitest';
import { additionsIn } from '../../daemon/mcp/envelope.ts';
import { toolReplyBytes } from '../../daemon/mcp/reply-bytes.ts';
import { Utf8Text } from '../../daemon/skills/plain-text.ts';
import { replyId, replyLine, toolResult } from '../../protocol/replies.ts';

const seeded = { seed: 20270102, numRuns: 300 };
const ids = fc.oneof(fc.maxSafeInteger(), fc.nat(), fc.string({ unit: 'binary' }), fc.constant('a","jsonrpc":"b'));
const awkward = fc.constantFrom(
  'a',
  'plain words ',
  '"',
  '\\',
  '\n',
  '\0',
  '\x1f',
  ' ',
  '!',
  '#',
  '\x7f',
  'é',
  '周',
  '🌱',
);
const texts = fc.oneof(
  fc.string({ unit: awkward, maxLength: 900, size: 'max' }),
  fc.string({ unit: 'binary', maxLength: 900, size: 'max' }),
  fc.constant(`${'x'.repeat(300)}\ud83c`),
);

function expectSameAsStringified(id, answer, additions = {}) {
  const expected = replyLine(id, { result: { ...toolResult(answer), ...additions } });
  expect(toolReplyBytes(id, answer, additionsIn(additions)).toString()).toBe(expected);
}

test("a tool's reply has the bytes that JSON.stringify gives it", () => {
  const others = fc.dictionary(fc.string(), fc.jsonValue({ stringUnit: 'binary' }));
  const fields = fc.oneof(
    others,
    fc.tuple(others, texts).map(([rest, markdown]) => ({ ...rest, next: undefined, markdown })),
    fc.tuple(others, texts).map(([rest, body]) => ({ skill: { ...rest, body } })),
    texts.map((body) => ({ body, after: {} })),
    texts.map((text) => ({ [text]: [text, undefined, Number.NaN, -0, new Date(0), Object.create(null), []] })),
    fc
      .tuple(others, texts)
      .map(([rest, text]) => ({ ...rest, markdown: new Utf8Text(Buffer.from(text).toString('latin1')) })),
  );
  const additions = fc.constantFrom({}, { resultType: 'complete', _meta: { a: '"é"' } });
  fc.assert(fc.property(ids, fc.record({ ok: fc.boolean(), fields }), additions, expectSameAsStringified), seeded);
});

test.each(['\x01', '周', '"'])('a reply of nothing but %j fits, on either side of the reused buffer’s size', (char) => {
  for (const length of [39_000, 39_300, 39_315, 39_400, 1_000_000]) {
    expectSameAsStringified(1, { ok: true, fields: { markdown: char.repeat(length) } });
  }
});

test('a reply of many short texts outgrows the reused buffer, and a failed one leaves nothing in it', () => {
  const items = Array.from({ length: 40_000 }, (_, at) => ({ name: `skill ${at}`, on: at % 2 === 0 }));
  expectSameAsStringified(1, { ok: true, fields: { items } });
  const circular = { items: [] };
  circular.items.push(circular);
  expect(() => toolReplyBytes(2, { ok: true, fields: circular }, '')).toThrow(RangeError);
  expectSameAsStringified(3, { ok: true, fields: {} });
});

test('the shim reads the id of any reply, and finds none in a notification', () => {
  fc.assert(
    fc.property(ids, (id) => replyId(Buffer.from(replyLine(id, { result: { id: 5 } }))) === id),
    seeded,
  );
  expect(replyId(Buffer.from('{"jsonrpc":"2.0","method":"ping","params":{"id":1}}\n'))).toBeUndefined();
});
