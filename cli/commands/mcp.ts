import type { Command } from 'commander';
import { addEntryCommands } from '../mcp/entries.ts';
import { addFileCommands } from '../mcp/files.ts';
import { addTrustCommands } from '../mcp/trust.ts';

export function addMcpCommands(program: Command): void {
  const mcp = program.command('mcp').description("Keep MCP servers in one registry, and in each client's config");
  addEntryCommands(mcp);
  addTrustCommands(mcp);
  addFileCommands(mcp);
}
