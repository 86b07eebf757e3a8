import { execFileSync } from 'node:child_process';
import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { DIST, ROOT, sandbox } from '../support/sandbox.ts';

test("the README's examples run, and do what it says", () => {
  const box = sandbox();
  const bin = box.folder('bin');
  symlinkSync(join(DIST, 'skillgesture.js'), join(bin, 'skillgesture'));
  const env = { ...box.env, PATH: `${bin}:${dirname(process.execPath)}:${box.env.PATH}` };
  const blocks = readFileSync(join(ROOT, 'README.md'), 'utf8').matchAll(/<!-- tested -->\n```sh\n(.*?)```/gs);
  const [skills, servers] = [...blocks].map(([, script]) =>
    execFileSync('sh', ['-ec', script], { cwd: box.project, env, encoding: 'utf8' }),
  );
  expect(skills).toMatch(/\+Run the tests first.*as it was in version 1.*wins: default\/code-review/s);
  expect(servers).toMatch(/ 1 skill, .* 1 MCP server, 0 pending MCP servers/);
  const config = readFileSync(join(box.project, '.mcp.json'), 'utf8');
  expect(config).toContain('${TRACKER_API_KEY}');
  expect(config + servers).not.toContain('example-key');
});

test('every link between the pages leads somewhere', () => {
  const pages = [
    'README.md',
    'CHANGELOG.md',
    ...readdirSync(join(ROOT, 'docs'))
      .filter((name) => name.endsWith('.md'))
      .map((name) => `docs/${name}`),
  ];
  const targets = pages.flatMap((page) =>
    [...readFileSync(join(ROOT, page), 'utf8').matchAll(/\]\((?!https?:)([^)#]+)/g)].map(([, target]) =>
      join(dirname(page), target),
    ),
  );
  expect(targets.filter((target) => !existsSync(join(ROOT, target)))).toEqual([]);
  expect(pages.slice(1).filter((page) => !targets.includes(page))).toEqual([]);
});
