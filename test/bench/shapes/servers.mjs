import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { writeServers } from '../support/servers.mjs';
import { holding } from '../support/steps.mjs';

const readConfig = (file) => JSON.parse(readFileSync(file, 'utf8'));

/** Each round fills a workspace of its own. */
async function manyServers(home, count) {
  const names = Array.from({ length: count }, (_, index) => `server-${index}`);
  const file = (round) => join(home.user, `config-${round}/.mcp.json`);
  const mcp = (round, ...args) => home.cli(['mcp', ...args, '--workspace', `round-${round}`]);
  const agent = await home.agent({ args: ['--profile', 'full', '--workspace', 'round-0'] });
  function expectSteps(action, reply) {
    assert.equal(reply.data.reports[0].steps.filter((step) => step.action === action).length, count);
    return reply;
  }
  return {
    linear: {
      async push(round) {
        writeServers(file(round), names);
        return expectSteps('pushed', await mcp(round, 'push', file(round)));
      },
      'sync with nothing to do': async (round) => expectSteps('unchanged', await mcp(round, 'sync', file(round))),
      async pull(round) {
        const output = join(home.user, `pulled-${round}.json`);
        const reply = await mcp(round, 'pull', '--output', output);
        assert.equal(Object.keys(readConfig(output).mcpServers).length, count);
        return reply;
      },
    },
    constant: {
      'first page': async () => holding('server-0', await agent.call('mcp_servers_list', { limit: 10 })),
      'get one': async (round) =>
        holding('API_KEY', await agent.call('mcp_servers_get', { name: names[round % count] })),
    },
  };
}

async function largeClaudeConfig(home, bytes) {
  const file = join(home.user, '.claude.json');
  const project = { allowedTools: [], history: Array(20).fill({ display: 'An earlier prompt. '.repeat(8) }) };
  const projectBytes = JSON.stringify({ projects: { project } }, null, 2).length;
  const folders = Array.from({ length: Math.ceil(bytes / projectBytes) }, (_, index) => `/projects/${index}`);
  writeServers(file, ['resident'], { projects: Object.fromEntries(folders.map((folder) => [folder, project])) });
  await home.cli(['start']);
  return {
    linear: {
      'migrate-from-local': async () =>
        holding('resident', await home.command(['mcp', 'migrate-from-local', '--json'])),
      async 'write one entry into it'(round) {
        const source = join(home.user, `source-${round}/.mcp.json`);
        writeServers(source, [`added-${round}`]);
        await home.cli(['mcp', 'push', source, '--scope', 'user']);
        const reply = await home.cli(['mcp', 'materialize', join(home.project, 'out'), '--write-claude']);
        const config = readConfig(file);
        assert(config.mcpServers[`added-${round}`], 'The entry was not written');
        assert.deepEqual(config.projects[folders.at(-1)], project);
        return reply;
      },
    },
  };
}

export const SERVER_SHAPES = [
  { title: '1,000 MCP servers', amount: 1000, prepare: manyServers },
  { title: 'A 5 MB .claude.json', amount: 5_000_000, prepare: largeClaudeConfig },
];
