import { dirname, join } from 'node:path';
import { CLIENTS, type ClientName } from '../../protocol/clients.ts';
import type { Locations } from '../../protocol/hello.ts';

interface SkillFolders {
  /** Under the user's home directory. */
  user: string[];
  project: string[];
  /** Whether it looks only in the folder that it was started in, and not up to the repository's root. */
  launchFolderOnly?: true;
}

const CLAUDE: SkillFolders = { user: ['.claude'], project: ['.claude'] };

/** The folders whose `skills` subfolder each client loads. */
const SKILL_FOLDERS: Record<ClientName, SkillFolders> = {
  'claude-code': CLAUDE,
  // Only its Code tab reads them, and that is Claude Code.
  'claude-desktop': { user: [], project: [] },
  codex: { user: ['.agents', '.codex'], project: ['.agents', '.codex'] },
  gemini: { user: ['.agents', '.gemini'], project: ['.agents', '.gemini'], launchFolderOnly: true },
  opencode: {
    user: ['.agents', '.claude', '.config/opencode', '.opencode'],
    project: ['.agents', '.claude', '.opencode'],
  },
  cursor: { user: ['.agents', '.cursor', '.claude', '.codex'], project: ['.agents', '.cursor', '.claude', '.codex'] },
  vscode: { user: ['.agents', '.copilot', '.claude'], project: ['.agents', '.github', '.claude'] },
  windsurf: { user: ['.config/devin', '.codeium/windsurf'], project: ['.agents', '.devin', '.windsurf'] },
};

/** The skill folders in the user's home directory: those of one client, or of all. */
export function userSkillFolders(locations: Locations, client?: ClientName): string[] {
  const moved: Record<string, string | undefined> = {
    '.claude': locations.CLAUDE_CONFIG_DIR,
    '.codex': locations.CODEX_HOME,
    '.copilot': locations.COPILOT_HOME,
    '.config': locations.XDG_CONFIG_HOME,
  };
  const folders = (client ? [client] : CLIENTS).flatMap((name) => SKILL_FOLDERS[name].user);
  return [...new Set(folders)].map((folder) => {
    const [top = '', ...rest] = folder.split('/');
    return join(moved[top] ?? join(locations.HOME, top), ...rest, 'skills');
  });
}

/** The skill folders from `folder` up to the root of its checkout: those of one client, or of all. */
export function projectSkillFolders(folder: string, checkout: string, client?: ClientName): string[] {
  const names = new Set((client ? [client] : CLIENTS).flatMap((name) => SKILL_FOLDERS[name].project));
  const top = client && SKILL_FOLDERS[client].launchFolderOnly ? folder : checkout;
  const found: string[] = [];
  for (let level = folder; ; level = dirname(level)) {
    found.push(...[...names].map((name) => join(level, name, 'skills')));
    if (level === top || level === dirname(level)) return found;
  }
}
