import { skillEntry } from '@modelcontextprotocol/server/ext/skills';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseSkillDocument } from '../../daemon/folders/document.ts';
import { splitFrontmatter } from '../../daemon/folders/frontmatter.ts';
import { normaliseSkillMarkdown, toSpecName } from '../../daemon/folders/normalise.ts';
import { readSimpleHeader } from '../../daemon/folders/simple-header.ts';
import { SPEC_NAME } from '../../daemon/folders/spec.ts';
import { readYamlHeader } from '../../daemon/folders/yaml-header.ts';
import { SkillgestureError } from '../../protocol/errors.ts';

const withHeader = (header) => `---\n${header}\n---\nBody\n`;

const pieces = [
  ...[
    'a',
    'Word',
    'é',
    '字',
    '😀',
    ' ',
    '  ',
    '\t',
    '\u00a0',
    '\u2028',
    '\x7f',
    ':',
    ': ',
    ' #',
    '#',
    '"',
    "'",
    '\\',
    ',',
  ],
  ...[
    '[',
    ']',
    '{',
    '}',
    '*',
    '&',
    '!',
    '>',
    '|',
    '>-',
    '- ',
    '1.10',
    '7',
    '1e3',
    'true',
    'null',
    '~',
    '%',
    '@',
    '---',
  ],
];
const value = fc.array(fc.constantFrom(...pieces), { maxLength: 4 }).map((parts) => parts.join(''));
const lead = fc.constantFrom(
  ...['name: ', 'description: ', 'description: a', 'metadata:', 'tags:', 'compatibility: ', 'x: ', '__proto__: '],
  ...['  k: ', '  - ', '  ', '\t', '', 'metadata:\n  k: ', 'description: >\n  ', 'x: |-\n  a', 'tags:\n  - '],
);
const header = fc
  .array(fc.tuple(lead, value), { maxLength: 4 })
  .map((lines) => lines.map((line) => `${line.join('')}\n`).join(''));
const seeded = { seed: 5, numRuns: 3000 };

describe('frontmatter', () => {
  test.each([
    ['description: Use when: a test fails', 'Use when: a test fails'],
    ['description: Posts to #general daily', 'Posts to #general daily'],
    ['description: "Say "hello" twice"', 'Say "hello" twice'],
    ["description: 'It's short'", "It's short"],
    ['description: "Opens C:\\Users\\me"', 'Opens C:\\Users\\me'],
    ['description: *Always* run it', '*Always* run it'],
    ['description: !important first word', '!important first word'],
    ['description: `make` helper', '`make` helper'],
    ['description: [Draft] Lints', '[Draft] Lints'],
    ['description: [to be written]', '[to be written]'],
    ['description:No space', 'No space'],
    ['description：全角', '全角'],
    ['description: Wraps with\nno indent', 'Wraps with no indent'],
    ['description:\n  Use when: it is late', 'Use when: it is late'],
    ['description: First\ndescription: Second', 'Second'],
    ['description: 1.10', '1.10'],
    ['  description: Indented', 'Indented'],
    ['x: &text Shared\ndescription: *text', 'Shared'],
  ])('reads %j as its author meant', async (text, description) => {
    expect((await parseSkillDocument(withHeader(text))).description).toBe(description);
    expect((await parseSkillDocument(withHeader(text).replaceAll('\n', '\r\n'))).description).toBe(description);
  });

  test('a repair names its line and leaves the other fields typed', async () => {
    const text = withHeader('tags: [a, b]\ndescription: Use: now\nmetadata:\n\tv: 1.10\ndisable-model-invocation: yes');
    const document = await parseSkillDocument(text);
    expect(document).toMatchObject({ manualOnly: true, frontmatter: { tags: ['a', 'b'], metadata: { v: '1.10' } } });
    expect(document.warnings.map((warning) => warning.line)).toEqual([3, 4]);
  });

  test.each([
    ['---\nname: a\n\nBody', /no closing/],
    ['---\nname: a\n\nSome prose.\n\n---\nMore', /cannot be read/],
    [withHeader('- a'), /not a map/],
    [withHeader('x: &x [*x]'), /cannot be read/],
    [withHeader(`x: ${'a'.repeat(70_000)}`), /limit of 64 KiB/],
  ])('refuses bad header %#', async (text, message) => {
    await expect(parseSkillDocument(text)).rejects.toThrow(message);
  });

  test('an unclosed header is body to the cheap split', () => {
    expect(splitFrontmatter('---\nname: a\n')).toEqual({ header: undefined, body: '---\nname: a\n' });
    expect(splitFrontmatter('---\n---\nx')).toEqual({ header: '', body: 'x' });
  });

  test('any header is read or refused with a line', async () => {
    const property = fc.asyncProperty(header, async (text) => {
      const result = await parseSkillDocument(`---\n${text}---\n`).catch((error) => error);
      if (result instanceof SkillgestureError) expect(result.details.line).toBeGreaterThan(0);
      else expect(result.frontmatter).toBeTypeOf('object');
    });
    await fc.assert(property, seeded);
  });

  test('the simple reader never disagrees with the YAML library', () => {
    const property = fc.property(header, (text) => {
      const simple = readSimpleHeader(text);
      if (simple) expect(simple).toEqual(readYamlHeader(text, 2, []));
    });
    fc.assert(property, { ...seeded, numRuns: 30_000 });
  });
});

describe('normalising', () => {
  const node = { name: 'tea', description: 'Brews tea.' };

  test('leaves a fitting file as it is', async () => {
    const bytes = Buffer.from(withHeader('name: tea # short\ndescription: Brews tea.\ntags: [hot]'));
    expect(await normaliseSkillMarkdown(bytes, node)).toBe(bytes);
  });

  test('generates a missing header, and keeps other keys in one that it rewrites', async () => {
    const normalise = async (text) => String(await normaliseSkillMarkdown(Buffer.from(text), node));
    expect(await normalise('# Tea\n')).toBe('---\nname: tea\ndescription: "Brews tea."\n---\n\n# Tea\n');
    expect(await normalise(withHeader('name: Tea\nlicense: MIT\nmetadata:\n  v: 1.0'))).toBe(
      withHeader('name: tea\ndescription: "Brews tea."\nlicense: "MIT"\nmetadata:\n  v: "1.0"'),
    );
  });

  test('whatever goes in, the Skills extension accepts what comes out, and a second pass changes nothing', async () => {
    const property = fc.asyncProperty(header, async (text) => {
      const bytes = Buffer.from(`---\nname: tea\ndescription: Brews tea.\n${text}---\nBody`);
      const once = await normaliseSkillMarkdown(bytes, node);
      expect((await skillEntry('tea', { 'SKILL.md': once })).frontmatter.name).toBe('tea');
      expect(String(await normaliseSkillMarkdown(once, node))).toBe(String(once));
    });
    await fc.assert(property, { ...seeded, numRuns: 1000 });
  });

  test('every id gets a valid name of its own', () => {
    const ids = ['tea', 'thé', 'the', '茶', '水', 'a'.repeat(70), 'a'.repeat(71)];
    const names = ids.map(toSpecName);
    expect(names[0]).toBe('tea');
    expect(new Set(names).size).toBe(ids.length);
    expect(names.filter((name) => !SPEC_NAME.test(name) || name.length > 64)).toEqual([]);
  });
});
