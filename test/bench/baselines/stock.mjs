import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const folder = process.argv[2];
const skills = new Map();
for (const group of readdirSync(folder)) {
  for (const name of readdirSync(join(folder, group))) {
    skills.set(`${group}/${name}`, readFileSync(join(folder, group, name, 'SKILL.md'), 'utf8'));
  }
}

serveStdio(() => {
  const server = new McpServer({ name: 'stock', version: '1.0.0' });
  server.registerTool('skill_read', { inputSchema: z.object({ ref: z.string() }) }, ({ ref }) => ({
    content: [{ type: 'text', text: JSON.stringify({ ok: true, markdown: skills.get(ref) }) }],
  }));
  return server;
});
