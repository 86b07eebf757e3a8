import { isUtf8 } from 'node:buffer';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import type { Problem } from '../../protocol/errors.ts';
import { isEntryPath } from './files.ts';
import { childPath } from './find.ts';
import { splitLines } from './frontmatter.ts';
import { warning } from './problems.ts';
import { scanSkills } from './scan.ts';
import type { SkillFolder } from './types.ts';

const RECOMMENDED_LINES = 500;
const RELATIVE_LINK = /\]\((?:\.\/)?((?:scripts|references|assets)\/[^\s)#?]+)/g;

function missingLinks(lines: string[], skill: SkillFolder, file: string): Problem[] {
  const problems: Problem[] = [];
  let fenced = false;
  for (const [index, line] of lines.entries()) {
    if (/^\s*(?:```|~~~)/.test(line)) fenced = !fenced;
    for (const [, target = ''] of fenced ? [] : line.replace(/`[^`]*`/g, '').matchAll(RELATIVE_LINK)) {
      const path = target.replaceAll('%20', ' ').replace(/\/$/, '');
      if (skill.files.some((other) => other.path === path || other.path.startsWith(`${path}/`))) continue;
      problems.push({ ...warning(file, `It links to ${path}, which the skill does not hold.`), line: index + 1 });
    }
  }
  return problems;
}

function checkSkill(dir: string, skill: SkillFolder): Problem[] {
  const file = childPath(dir, skill.entry);
  const entries = new Set(skill.files.filter(({ path }) => isEntryPath(path)).map(({ path }) => childPath(dir, path)));
  // The reader forgives what is wrong in a SKILL.md; other clients may not.
  const problems = skill.warnings.map((problem): Problem => {
    return entries.has(problem.file) ? { ...problem, severity: 'error' } : problem;
  });
  const bytes = skill.files.find(({ path }) => path === skill.entry)?.bytes ?? Buffer.alloc(0);
  const lines = splitLines(legacyHookDecode(bytes).trimEnd());
  if (skill.entry !== 'SKILL.md') problems.push({ severity: 'error', file, message: 'Rename it to SKILL.md.' });
  if (bytes[0] === 0xef || (bytes[0] !== 0x2d && !isUtf8(bytes))) {
    problems.push({ ...warning(file, 'Some clients need UTF-8 with no byte order mark. Save it so.'), line: 1 });
  }
  if (lines.length > RECOMMENDED_LINES) {
    const message = `It is longer than the recommended ${RECOMMENDED_LINES} lines. Move detail into references/.`;
    problems.push({ ...warning(file, message), line: RECOMMENDED_LINES + 1 });
  }
  return [...problems, ...missingLinks(lines, skill, file)];
}

/** A breach of the Agent Skills specification is an error; going against its advice is a warning. */
export async function validateSkills(root: string): Promise<{ checked: number; problems: Problem[] }> {
  let checked = 0;
  const problems: Problem[] = [];
  for await (const found of scanSkills(root, {})) {
    if ('skill' in found) problems.push(...checkSkill(found.dir, found.skill));
    else problems.push(found.problem);
    if ('skill' in found || (found.problem.severity === 'error' && found.problem.file !== root)) checked++;
  }
  if (checked === 0 && problems.length === 0) {
    problems.push({ severity: 'error', file: root, message: 'It holds no SKILL.md.', code: 'INVALID_FOLDER' });
  }
  return { checked, problems };
}
