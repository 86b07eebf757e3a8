// An MCP server with one tool, named after GREETING. It notes each start in the file that `--mark` names, and with
// `--crash` prints all that it was given and exits.
import { appendFileSync } from 'node:fs';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';

const args = process.argv.slice(2);
if (args.includes('--mark')) appendFileSync(args[args.indexOf('--mark') + 1], 'started\n');
if (args.includes('--crash')) {
  console.error('refused', args.join(' '), process.env.DB_TOKEN);
  process.exit(1);
}
function createServer() {
  const server = new McpServer({ name: 'fixture', version: '1.0.0' });
  server.registerTool(`greet_${process.env.GREETING?.length ?? 0}`, {}, () => ({ content: [] }));
  return server;
}
serveStdio(createServer, { legacy: args.includes('--modern-only') ? 'reject' : 'serve' });
