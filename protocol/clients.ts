/** The coding agents that Skillgesture knows, by the names that `--client` takes. */
export const CLIENTS = [
  'claude-code',
  'claude-desktop',
  'codex',
  'cursor',
  'vscode',
  'gemini',
  'opencode',
  'windsurf',
] as const;

export type ClientName = (typeof CLIENTS)[number];

const OTHER_SPELLINGS: Record<string, ClientName> = {
  claude: 'claude-code',
  'gemini-cli': 'gemini',
  copilot: 'vscode',
  'vs-code': 'vscode',
  devin: 'windsurf',
};

export function toClientName(spelling: string): ClientName | undefined {
  const name = spelling.toLowerCase();
  return Object.hasOwn(OTHER_SPELLINGS, name) ? OTHER_SPELLINGS[name] : CLIENTS.find((client) => client === name);
}
