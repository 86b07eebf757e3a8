import type { ConfigClient } from '../../../protocol/server-entry.ts';
import { claudeCode, claudeDesktop } from './claude.ts';
import { codex } from './codex.ts';
import type { Dialect } from './dialect.ts';
import { cursor, vscode } from './editors.ts';
import { gemini } from './gemini.ts';
import { opencode } from './opencode.ts';
import { windsurf } from './windsurf.ts';

export const DIALECTS: Record<ConfigClient, Dialect> = {
  'claude-code': claudeCode,
  'claude-desktop': claudeDesktop,
  codex,
  cursor,
  vscode,
  gemini,
  opencode,
  windsurf,
};
