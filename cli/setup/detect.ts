import type { Registration } from '../../protocol/methods/maintenance.ts';
import type { ConfigClient } from '../../protocol/server-entry.ts';
import { isProgram } from '../installation.ts';

const PROGRAMS: Partial<Record<ConfigClient, string>> = {
  'claude-code': 'claude',
  codex: 'codex',
  cursor: 'cursor',
  vscode: 'code',
  gemini: 'gemini',
  opencode: 'opencode',
  windsurf: 'windsurf',
};

/** A client that was never run has a program but no files, and an app may have files but no program on the PATH. */
export function isInstalled({ client, hasFiles }: Registration): boolean {
  const program = PROGRAMS[client];
  return hasFiles || (program !== undefined && isProgram(program));
}
