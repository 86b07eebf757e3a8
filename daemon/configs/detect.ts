import { basename } from 'node:path';
import type { ConfigClient, JsonObject } from '../../protocol/server-entry.ts';
import { DIALECTS } from './dialects/index.ts';
import { isObject, valueAt } from './json-values.ts';

const BY_PATH: [RegExp, ConfigClient][] = [
  [/\.toml$/i, 'codex'],
  [/(^|\/)opencode\.jsonc?$/, 'opencode'],
  [/(^|\/)claude_desktop_config\.json$/, 'claude-desktop'],
  [/(^|\/)\.claude\.json$/, 'claude-code'],
  [/\/\.cursor\/[^/]+$/, 'cursor'],
  [/\/(\.?devin|\.codeium\/windsurf)\/mcp_config\.json$/, 'windsurf'],
  [/\/\.gemini\/[^/]+$/, 'gemini'],
  [/\/(\.vscode|User(\/profiles\/[^/]+)?)\/(mcp|settings)\.json$/, 'vscode'],
];

export function clientByPath(path: string): ConfigClient | undefined {
  return BY_PATH.find(([pattern]) => pattern.test(path))?.[1];
}

export function clientByContent(path: string, root: JsonObject): ConfigClient {
  if (root.mcpServers === undefined) {
    if (holdsServers(root.servers) || holdsServers(valueAt(root, ['mcp', 'servers']))) return 'vscode';
    if (holdsServers(root.mcp) || String(root.$schema).includes('opencode')) return 'opencode';
  }
  if (basename(path) === '.mcp.json') return 'claude-code';
  const servers = JSON.stringify(root.mcpServers ?? {});
  if (/\$\{(env:|userHome\}|workspaceFolder\})/.test(servers)) return 'cursor';
  return basename(path) === 'settings.json' || servers.includes('"httpUrl":') ? 'gemini' : 'claude-code';
}

/** The keys that lead to the servers. Empty for a plugin's file, which is nothing but the map of them. */
export function serversPath(path: string, root: JsonObject, client: ConfigClient): string[] {
  const { key } = DIALECTS[client];
  if (root[key] !== undefined && !isServer(root[key])) return [key];
  if (client === 'vscode' && holdsServers(root.mcpServers)) return ['mcpServers'];
  if (client === 'vscode' && basename(path) === 'settings.json') return ['mcp', key];
  if (client === 'vscode' && holdsServers(valueAt(root, ['mcp', key]))) return ['mcp', key];
  const mayBeFlat = client === 'claude-code' && basename(path) !== '.claude.json';
  const values = Object.entries(root).flatMap(([name, value]) => (isNote(name, value) ? [] : [value]));
  return mayBeFlat && values.every(isObject) && values.some(isServer) ? [] : [key];
}

/** People write notes as "//" keys, and a flat file has its "$schema" among the servers. */
export function isNote(name: string, value: unknown): boolean {
  return !isObject(value) && /^(\/\/|[#$_])/.test(name);
}

/** A top-level key that was surely meant to be `key`, such as `mcp_servers` for `mcpServers`. */
export function misspeltKey(root: JsonObject, key: string): string | undefined {
  if (root[key] !== undefined) return undefined;
  return Object.keys(root).find((name) => /^mcp[-_ ]?servers?$/i.test(name.trim()) && holdsServers(root[name]));
}

function isServer(value: unknown): boolean {
  return isObject(value) && (typeof value.command === 'string' || typeof value.url === 'string');
}

function holdsServers(value: unknown): boolean {
  return isObject(value) && !isServer(value);
}
