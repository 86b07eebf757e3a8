import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { text } from 'node:stream/consumers';
import { BUILD } from '../../protocol/build.ts';
import type { Registration } from '../../protocol/methods/maintenance.ts';
import { parseJson, type ToolResult } from '../../protocol/replies.ts';
import { installation, isProgram } from '../installation.ts';
import { isInstalled } from '../setup/detect.ts';
import { about, type Finding } from './finding.ts';

const CALL_TIMEOUT_MS = 30_000;

export function checkRegistrations(home: string, all: Registration[]): Finding[] {
  const installed = all.filter(isInstalled);
  if (installed.length > 0) return installed.map((registration) => checkRegistration(home, registration));
  return [about('clients').warning('No client was found.', 'Install one, then run `skillgesture setup`.')];
}

/** Never runs what a config names. */
function checkRegistration(home: string, { client, path, entry, error: unreadable }: Registration): Finding {
  const { ok, warning, error } = about(client);
  const setup = `Run \`skillgesture setup ${client}\`.`;
  if (unreadable) return error(unreadable, `Correct the file. ${setup}`);
  if (!entry) return warning(`Skillgesture is not in ${path}.`, setup);
  if (entry.command === undefined) return ok(`${path} connects to a remote server.`);
  const script = entry.args.find((arg) => isAbsolute(arg) && /\.c?js$/.test(arg));
  const gone = isProgram(entry.command) ? script && !existsSync(script) && script : entry.command;
  if (gone) return error(`${path} starts ${gone}, which is not there.`, setup);
  if (!entry.home) return warning(`The "skillgesture" in ${path} starts another program.`, setup);
  if (entry.home !== home) return warning(`${path} uses the library in ${entry.home}.`, setup);
  if (entry.disabled) return warning(`Skillgesture is switched off in ${path}.`, 'Switch it on in the client.');
  if (script?.endsWith('.cjs') && script !== installation().shim) {
    return warning(`${path} starts another install, ${script}.`, setup);
  }
  return ok(`Registered in ${path}.`);
}

/** Does what an agent does: starts the shim, shakes hands and calls a tool. */
export async function checkShim(home: string): Promise<Finding[]> {
  const { ok, error } = about('shim');
  const { node, shim } = installation();
  const clientInfo = { name: 'skillgesture-doctor', version: BUILD.version };
  const messages = [
    { id: 1, method: 'initialize', params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo } },
    { method: 'notifications/initialized' },
    { id: 2, method: 'tools/call', params: { name: 'skills_list', arguments: { limit: 1 } } },
  ];
  const child = spawn(node, [shim, '--home', home], { timeout: CALL_TIMEOUT_MS });
  const complaints = text(child.stderr);
  child.stdin.on('error', () => {});
  child.stdin.write(messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  let reply: { id?: number; result?: ToolResult; error?: { message: string } } | undefined;
  for await (const line of process.getBuiltinModule('node:readline').createInterface({ input: child.stdout })) {
    reply = parseJson(line) as typeof reply;
    if (reply?.id === 2) break;
  }
  child.kill();
  if (reply?.id === 2 && reply.result && !reply.result.isError) return [ok('A call of skills_list was answered.')];
  const cause = reply?.error?.message ?? reply?.result?.content?.[0].text ?? ((await complaints).trim() || 'no answer');
  return [error(`A call through ${shim} failed: ${cause}`, 'See `skillgesture logs`, or install Skillgesture again.')];
}
