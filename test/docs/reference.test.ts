import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as z from 'zod';
import { createProgram } from '../../cli/program.ts';
import { listTools } from '../../daemon/mcp/toolbox.ts';
import { ERROR_CODES } from '../../protocol/errors.ts';
import { PROFILES } from '../../protocol/hello.ts';
import { formatBytes, LIMITS } from '../../protocol/limits.ts';
import { METHODS } from '../../protocol/methods.ts';
import { ROOT } from '../support/sandbox.ts';

const program = createProgram();

const code = (text) => `\`${text}\``;
const table = (header, rows) =>
  [header, header.map(() => '---'), ...rows]
    .map((row) => `| ${row.map((cell) => String(cell ?? '').replaceAll('|', '\\|')).join(' | ')} |`)
    .join('\n');
const matchesPage = (name, blocks) =>
  expect(
    `${['<!-- Generated from the declarations by `npm run docs`. -->', ...blocks.flat(3).filter(Boolean)].join('\n\n')}\n`,
  ).toMatchFileSnapshot(join(ROOT, 'docs', name));

function typeOf(schema) {
  if (schema.enum) return schema.enum.map(code).join(', ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  return schema.properties && Object.keys(schema.properties).length < 8
    ? code(`{${fieldNames(schema).join(', ')}}`)
    : [schema.type].flat().join(' or ');
}
const fieldNames = ({ properties, required = [] }) =>
  Object.keys(properties).map((name) => (required.includes(name) ? name : `${name}?`));
const fieldTable = (schema) =>
  table(
    ['Field', 'Type', 'Notes'],
    Object.values(schema.properties).map((field, at) => [
      code(fieldNames(schema)[at]),
      typeOf(field),
      field.description,
    ]),
  );

test('docs/tools.md describes the tools as they are', async () => {
  const sections = listTools('full').map(({ name, description, inputSchema }) => {
    const profiles = PROFILES.filter((profile) => listTools(profile).some((tool) => tool.name === name));
    const { action, data } = inputSchema.properties;
    const dataOf = (method) =>
      fieldNames(z.toJSONSchema(METHODS[method].params(), { io: 'input' }))
        .map(code)
        .join(', ');
    const fields = action
      ? [
          table(
            ['`action`', '`data`'],
            action.enum.map((method) => [code(method), dataOf(method)]),
          ),
          'The fields of `data`:',
          fieldTable(data),
        ]
      : fieldTable(inputSchema);
    return [`## ${name}`, description, `Profiles: ${profiles.map(code).join(', ')}.`, fields];
  });
  await matchesPage('tools.md', [
    '# Tools',
    'A field with `?` is optional. [Agents](agents.md) covers profiles, results and paging.',
    sections,
  ]);
});

function leaves(command, path = []) {
  return command.commands.length === 0
    ? [{ command, path }]
    : command.commands.filter((child) => !child._hidden).flatMap((child) => leaves(child, [...path, child.name()]));
}

test('docs/cli.md describes the commands as they are, each with an example', async () => {
  const optionTable = ({ options }) =>
    options.length > 0 &&
    table(
      ['Option', 'Meaning'],
      options.map((option) => [code(option.flags), program.createHelp().optionDescription(option)]),
    );
  const sections = leaves(program).map(({ command, path }) => {
    let help = '';
    command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
    const example = /Example:\n\s+(.*)/.exec(help)[1];
    expect(example).toContain(`skillgesture ${path.join(' ')}`);
    const usage = [...path, command.usage().replace('[options]', '').trim()].join(' ').trim();
    return [`## ${code(usage)}`, `${command.description()}.`, optionTable(command), `\`\`\`sh\n${example}\n\`\`\``];
  });
  const exitCodes = 'Exit codes: 0 done, 1 failed or partly done, 2 wrong usage, 3 from `status` when no daemon runs.';
  await matchesPage('cli.md', [
    '# CLI',
    `${exitCodes} Every command takes these options:`,
    optionTable(program),
    sections,
  ]);
});

test('docs/limits-and-errors.md lists the limits and codes as they are', async () => {
  const limits = [
    ['An id', `${LIMITS.idBytes} bytes`],
    ['A `SKILL.md`', formatBytes(LIMITS.skillMarkdownBytes)],
    ['One file', formatBytes(LIMITS.fileBytes)],
    ['One skill', `${LIMITS.skillFiles} files, ${formatBytes(LIMITS.skillBytes)}`],
    ['One MCP message', formatBytes(LIMITS.messageBytes)],
    ['One tool result, unless `maxChars` asks for more', `${LIMITS.resultChars} characters`],
  ];
  await matchesPage('limits-and-errors.md', [
    '# Limits and errors',
    table(['What', 'At most'], limits),
    'The [Skills extension](agents.md#the-skills-extension), [MCP server entries](mcp-servers.md) and [HTTP](teams.md) have limits of their own.',
    '## Error codes',
    'Tools, `--json` and REST give the same codes.',
    table(
      ['Code', 'Meaning'],
      Object.entries(ERROR_CODES).map(([name, meaning]) => [code(name), meaning]),
    ),
  ]);
});
