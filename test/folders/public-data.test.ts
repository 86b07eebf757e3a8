import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { skillEntry } from '@modelcontextprotocol/server/ext/skills';
import { afterAll, describe, expect, test } from 'vitest';
import { parseSkillDocument } from '../../daemon/folders/document.ts';
import { splitFrontmatter } from '../../daemon/folders/frontmatter.ts';
import { normaliseSkillMarkdown, toSpecName } from '../../daemon/folders/normalise.ts';
import { scanSkills } from '../../daemon/folders/scan.ts';
import { readSimpleHeader } from '../../daemon/folders/simple-header.ts';
import { readYamlHeader } from '../../daemon/folders/yaml-header.ts';

const data = process.env.SKILLGESTURE_TEST_DATA;
const scratch = fs.mkdtempSync(join(tmpdir(), 'sg-'));
afterAll(() => fs.rmSync(scratch, { recursive: true }));

async function scan(root) {
  const result = { skills: [], problems: [] };
  for await (const found of scanSkills(root, {})) {
    if (found.problem) result.problems.push(found.problem);
    else result.skills.push({ ...found.skill, dir: relative(root, found.dir) });
  }
  return result;
}

const entryBytes = (skill) => skill.files.find((file) => file.path === skill.entry).bytes;

async function expectServable(skill) {
  const name = toSpecName(skill.id);
  const bytes = await normaliseSkillMarkdown(entryBytes(skill), { name, description: skill.description });
  const { frontmatter } = await skillEntry(name, { 'SKILL.md': bytes });
  expect(frontmatter.description.trim().slice(0, 1000)).toBe(skill.description.slice(0, 1000));
}

describe.skipIf(!data)('external test data', () => {
  test('every skill case gives its expected result', async () => {
    execFileSync(process.execPath, [join(data, 'cases/make-cases.mjs'), join(scratch, 'cases')]);
    const { cases } = JSON.parse(fs.readFileSync(join(scratch, 'cases/skills/expected.json'), 'utf8'));
    for (const [name, expected] of Object.entries(cases)) {
      const { skills, problems } = await scan(join(scratch, 'cases/skills', name));
      expect(skills.map((s) => s.dir).sort(), name).toEqual(expected.skills.map((s) => s.dir).sort());
      for (const want of expected.skills) {
        const skill = skills.find((s) => s.dir === want.dir);
        const document = await parseSkillDocument(legacyHookDecode(entryBytes(skill)));
        expect(skill, name).toMatchObject({ id: want.id, title: want.name, description: want.description });
        expect(document.body.trim(), name).toBe(want.body);
        expect(document.frontmatter, name).toMatchObject(want.frontmatter ?? {});
        const files = skill.files.map((file) => [file.path, { sha256: file.hash, executable: file.executable }]);
        if (want.files) expect(Object.fromEntries(files), name).toEqual(want.files);
        await expectServable(skill);
      }
      expect(problems, name).toHaveLength(expected.refused.length);
      for (const { dir, mustMatch } of expected.refused) {
        const problem = problems.find(({ file }) => file.includes(`${name}/${dir}`));
        expect(problem.message, name).toMatch(new RegExp(mustMatch, 'i'));
      }
      const warnings = skills.flatMap((skill) => skill.warnings.map((warning) => warning.message)).join('\n');
      for (const pattern of expected.warnings) expect(warnings, name).toMatch(new RegExp(pattern, 'i'));
      for (const pattern of expected.mustNotWarn ?? []) expect(warnings, name).not.toMatch(new RegExp(pattern, 'i'));
    }
  });

  const corpus = () =>
    gunzipSync(fs.readFileSync(join(data, 'data/search/skills.jsonl.gz')))
      .toString()
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));

  test('the public skills load, apart from four id collisions, and can all be served', async () => {
    for (const { id, text } of corpus()) {
      const dir = join(scratch, 'corpus', id.replace(':', '/'));
      fs.mkdirSync(dir, { recursive: true });
      fs.writeFileSync(join(dir, 'SKILL.md'), text);
    }
    const { skills, problems } = await scan(join(scratch, 'corpus'));
    expect(problems.map((problem) => problem.message)).toEqual(Array(4).fill(expect.stringMatching(/already taken/)));
    expect(skills).toHaveLength(2144);
    for (const skill of skills) await expectServable(skill);
  });

  test('the simple reader takes most public headers, and agrees with the YAML library on each', () => {
    const headers = corpus().flatMap(({ text }) => splitFrontmatter(text).header ?? []);
    const simple = headers.filter((header) => readSimpleHeader(header));
    for (const header of simple) expect(readSimpleHeader(header)).toEqual(readYamlHeader(header, 2, []));
    expect(simple.length / headers.length).toBeGreaterThan(0.6);
  });
});
