import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { errnoOf, messageOf } from '../../protocol/errors.ts';

/** What a check tried to start or reach, with its variables filled in. */
export interface Target {
  command?: string;
  cwd?: string;
  host?: string;
}

/** Why a check failed and what to do, in whole sentences. It may hold a secret. */
export function explainFailure(error: unknown, { command, cwd, host }: Target, timeoutSeconds: number): string {
  const cause = error instanceof Error ? error.cause : undefined;
  // When each address of a host refuses, the cause has a code and no message.
  const raw = messageOf(error) + (cause ? ` (${messageOf(cause) || errnoOf(cause)})` : '');
  if (/^(request )?timed out/i.test(raw)) return `No answer within ${timeoutSeconds} s. --timeout waits longer.`;
  const known = command === undefined ? host && whyUnreachable(error, raw, host) : whyNotStarted(error, command, cwd);
  return known || `${raw.replace(/\.$/, '')}.`;
}

function whyNotStarted(error: unknown, command: string, cwd: string | undefined): string | undefined {
  if (/connection closed|EPIPE/i.test(messageOf(error)))
    return 'It ended before it answered. Check its arguments and keys.';
  const errno = errnoOf(error);
  if (errno === 'EACCES') return `${command} may not be run. If it is the right file, run chmod +x on it.`;
  if (errno !== 'ENOENT' && errno !== 'ENOTDIR') return undefined;
  if (cwd && !existsSync(`${cwd}/`))
    return `The folder that it runs in, ${cwd}, does not exist. Make it, or correct "cwd".`;
  const path = resolve(cwd ?? '', command);
  if (command.includes('/') && existsSync(path))
    return `The interpreter that ${path} names in its first line is missing. Install it.`;
  if (command.startsWith('~')) return `No shell expands the ~ of ${command}. Write \${HOME} instead.`;
  if (/\s/.test(command))
    return `There is no program "${command}". Put its arguments in "args", or give them to \`mcp add\` unquoted.`;
  if (command.includes('/')) return `There is no file ${path}. Install the server, or correct its command.`;
  return `"${command}" is not on your PATH. Install it, or give its full path.`;
}

/** The SSE transport keeps only the text of a cause, so that is what is read. */
function whyUnreachable(error: unknown, raw: string, host: string): string | undefined {
  if (/ECONNREFUSED/.test(raw)) return `Nothing listens at ${host}. Start the server, or correct its URL.`;
  if (/ENOTFOUND|EAI_AGAIN/.test(raw)) return `The host ${host} was not found. Check the URL and your network.`;
  const { status, code } = error as { status?: unknown; code?: unknown };
  const http = status ?? code;
  if (http === 401 || http === 403) {
    return `It refused the login (HTTP ${http}). Check its key. A server that signs in through a browser can be tried only in a client.`;
  }
  if (http !== 404 && http !== 405) return undefined;
  return `${host} has no MCP server at that path (HTTP ${http}). Check the URL, and whether its transport is http or sse.`;
}
