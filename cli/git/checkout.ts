import { execFile } from 'node:child_process';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { errnoOf, type Problem, SkillgestureError } from '../../protocol/errors.ts';
import type { GitOrigin } from '../../protocol/methods/sync.ts';
import { withoutCredentials } from './address.ts';

export interface Checkout {
  checkout: string;
  commit: string;
  problems: Problem[];
}

/** The user's own settings still supply credentials and proxies, but nothing of theirs or the repository's is run. */
const SETTINGS = [
  'core.hooksPath=/dev/null',
  'core.fsmonitor=false',
  'protocol.ext.allow=never',
  'gc.auto=0',
  'maintenance.auto=false',
  'submodule.recurse=false',
];
/** Outranks the repository's .gitattributes: files come out byte for byte, and no filter such as LFS starts. */
const ATTRIBUTES = '* -text -filter -ident -working-tree-encoding\n';
/** Set inside git hooks, where they would aim these commands at the user's own repository. */
const REPOSITORY_VARIABLE = /^GIT_(?:DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE)$/;

function git(cwd: string, ...args: string[]): Promise<string> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !REPOSITORY_VARIABLE.test(name)));
  if (!process.stdin.isTTY) env.GIT_TERMINAL_PROMPT ??= '0';
  const command = [...SETTINGS.flatMap((setting) => ['-c', setting]), ...args];
  return new Promise((resolve, reject) => {
    execFile('git', command, { cwd, env, maxBuffer: 256 * 1024 * 1024 }, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const cause = errnoOf(error) === 'ENOENT' ? 'it is not on PATH. Install it.' : stderr.trim() || error.message;
      reject(new SkillgestureError('REMOTE_UNREACHABLE', `git ${args[0]} failed: ${withoutCredentials(cause)}`));
    });
  });
}

async function fetchCommit(dir: string, { url, ref = 'HEAD' }: GitOrigin): Promise<string> {
  if (!/^[^-+\s:][^\s:*]*$/.test(ref)) throw new SkillgestureError('INVALID_INPUT', `"${ref}" is not a git ref.`);
  const fetch = (...args: string[]): Promise<string> =>
    git(dir, 'fetch', '--quiet', '--no-recurse-submodules', ...args);
  const resolveCommit = async (name: string): Promise<string> =>
    (await git(dir, 'rev-parse', '--verify', `${name}^{commit}`)).trim();
  try {
    await fetch('--depth=1', '--no-tags', '--', url, ref);
  } catch (error) {
    // Servers do not serve an abbreviated commit by name, so it is looked for in the whole history.
    if (!/^[\da-f]{4,64}$/i.test(ref)) throw error;
    await fetch('--tags', '--', url, '+refs/heads/*:refs/remotes/origin/*');
    return resolveCommit(ref).catch(() => Promise.reject(error));
  }
  return resolveCommit('FETCH_HEAD');
}

async function submodulesOf(dir: string, { url, subfolder }: GitOrigin): Promise<Problem[]> {
  const entries = (await git(dir, 'ls-files', '--stage', '-z')).split('\0');
  return entries
    .flatMap((entry) => (entry.startsWith('160000 ') ? entry.slice(entry.indexOf('\t') + 1) : []))
    .filter((path) => subfolder === undefined || `${path}/`.startsWith(`${subfolder}/`))
    .map((path) => ({
      severity: 'warning',
      file: `${withoutCredentials(url)}/${path}`,
      message: 'This is a submodule, which is not fetched. Add its own repository to get its skills.',
    }));
}

/** Checks one commit out into a private folder that lasts as long as `use` runs. */
export async function withCheckout<Outcome>(
  origin: GitOrigin,
  use: (made: Checkout) => Promise<Outcome>,
): Promise<Outcome> {
  const parent = realpathSync(mkdtempSync(join(tmpdir(), 'skillgesture-git-')));
  // A repository that is itself one skill, and names none, takes its id from this folder.
  const checkout = join(parent, /([\p{L}\p{N}][^/:]*?)(?:\.git)?\/*(?:\/\.git)?$/u.exec(origin.url)?.[1] ?? 'skill');
  const remove = (): void => rmSync(parent, { recursive: true, force: true });
  const interrupt = (): void => {
    remove();
    process.exit(130);
  };
  process.once('SIGINT', interrupt);
  try {
    await git(parent, 'init', '--quiet', '--template=', checkout);
    mkdirSync(join(checkout, '.git/info'), { recursive: true });
    writeFileSync(join(checkout, '.git/info/attributes'), ATTRIBUTES);
    const commit = await fetchCommit(checkout, origin);
    await git(checkout, 'checkout', '--quiet', '--detach', commit);
    return await use({ checkout, commit, problems: await submodulesOf(checkout, origin) });
  } finally {
    process.off('SIGINT', interrupt);
    remove();
  }
}
