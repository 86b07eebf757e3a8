import fc from 'fast-check';
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser';
import { expect, test } from 'vitest';
import { parseJsonc } from '../../daemon/configs/syntax/jsonc.ts';
import { parseStrict } from '../../daemon/configs/syntax/strict-json.ts';
import { parseToml } from '../../daemon/configs/syntax/toml.ts';

const FILLER = JSON.stringify('x'.repeat(70_000));

function unlessThrown(parse) {
  try {
    return parse();
  } catch {
    return undefined;
  }
}

test('JSON that is parsed in pieces is accepted and read exactly as if whole', async () => {
  const tokens = `{ "a" : [ 1 , ${FILLER} , { } ] , "__proto__" : { "b" : ${FILLER} , "c" : null } , "a\\"" : -1.5 }`;
  const slip = fc.constantFrom(
    '',
    ',',
    ':',
    '"',
    '{',
    '}',
    '[',
    ']',
    '"a"',
    '1',
    ', ,',
    '\u00a0',
    '\f',
    '\\',
    '// c\n',
  );
  const slips = fc.array(fc.tuple(fc.nat(), slip, fc.boolean()), { maxLength: 2 });
  await fc.assert(
    fc.asyncProperty(slips, fc.constantFrom('', ' ', '\r\n\t'), async (changes, space) => {
      const parts = tokens.split(' ');
      for (const [at, text, replaces] of changes) parts.splice(at % (parts.length + 1), Number(replaces), text);
      const text = parts.join(space);
      const whole = unlessThrown(() => JSON.parse(text));
      expect(JSON.stringify((await parseStrict(text, JSON.parse))?.value) === JSON.stringify(whole)).toBe(true);
    }),
    { seed: 1, numRuns: 600 },
  );
});

test.each(['12345678901234567891', '1e21', '1.5E+400'])('%s in a large file keeps its digits', async (number) => {
  const { value } = await parseJsonc(`{"a":${FILLER},"b":${FILLER},"env":{"ID":${number}}}`);
  expect(value.env).toEqual({ ID: number });
});

const tables = (prefix) =>
  Array.from({ length: 150 }, (_, index) => `[mcp_servers.${prefix}${index}]\ncommand = "é${index}"\n`).join('\n');

test.each([
  ['sub-tables apart from their server', '', '[mcp_servers.a0.env]\nK = "v"\n'],
  ['headers inside a string', `note = """\n${tables('text')}"""\n`, ''],
  ['the table of servers last', '', '[mcp_servers]\nlast = { command = "x" }\n'],
  ['dotted keys first', 'mcp_servers.first.command = "x"\n', '[constructor.a]\nb = 1\n'],
  ['a header in a comment, after a line separator', `# ${'x'.repeat(5000)}\u2028[ghost]\n`, ''],
  ['a list of tables', '[[hooks]]\na = 1\n', '[hooks.more]\nb = 2\n'],
])('a large TOML file with %s reads as if whole, and is edited in place', async (_layout, before, after) => {
  const text = `${before}${tables('a')}\n${tables('b')}\n${after}`;
  const { value, rewrite, lineOf } = await parseToml(text);
  expect(JSON.stringify(value)).toBe(JSON.stringify(getStaticTOMLValue(parseTOML(text))));
  expect(text.split('\n')[lineOf(['mcp_servers', 'b149']) - 1]).toBe('[mcp_servers.b149]');
  expect(rewrite({ ...value, mcp_servers: { ...value.mcp_servers, b140: { command: 'new' } } })).toBe(
    text.replace('b140]\ncommand = "é140"', 'b140]\ncommand = "new"'),
  );
});

test.each([
  ['a server given twice', '', '[mcp_servers.a0]'],
  ['a table given twice', '[other]\n', '[other]'],
  ['a closed table added to', 'other = { a = 1 }\n', '[other.b]'],
  ['a table named __proto__', '', '[mcp_servers.__proto__]'],
  ['a key named __proto__', '', 'env = { "__proto__".polluted = 1 }'],
  ['a value without quotes', '', 'key = word'],
])('a large TOML file with %s is refused with its line', async (_slip, before, last) => {
  const text = `${before}${tables('a')}\n${tables('b')}\n${last}`;
  await expect(parseToml(text)).rejects.toMatchObject({ line: text.split('\n').length });
});
