import type { Command } from 'commander';
import { addGroup } from '../command.ts';
import { addEntryCommands } from '../mcp/entries.ts';
import { addFileCommands } from '../mcp/files.ts';
import { addTrustCommands } from '../mcp/trust.ts';

export function addMcpCommands(program: Command): void {
  const summary = "Keep MCP servers in one registry, and in each client's config";
  addGroup(program, 'mcp', summary, addEntryCommands, addTrustCommands, addFileCommands);
}
