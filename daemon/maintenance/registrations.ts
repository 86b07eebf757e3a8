import { existsSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { messageOf, toWireError } from '../../protocol/errors.ts';
import { resolveTyped } from '../../protocol/home.ts';
import type { Registration, RegistrationChange } from '../../protocol/methods/maintenance.ts';
import type { Args } from '../../protocol/methods.ts';
import { asLiteral, splitReferences } from '../../protocol/references.ts';
import { CONFIG_CLIENTS, type ConfigClient, type ServerEntry } from '../../protocol/server-entry.ts';
import { type Caller, requireLocal } from '../caller.ts';
import { ConfigFile } from '../configs/config-file.ts';
import type { UserEnvironment } from '../configs/dialects/dialect.ts';
import { DIALECTS } from '../configs/dialects/index.ts';
import type { TextFile } from '../configs/text-file.ts';
import { setUserServer, userConfig } from '../configs/user-config.ts';
import type { Library } from '../library.ts';
import { Vault } from '../secrets/vault.ts';
import { Links } from '../servers/links.ts';
import { ConfigBackups } from '../servers/sync/backups.ts';

const ENTRY_NAME = 'skillgesture';
const OUR_EXECUTABLE = /(^|\/)skillgesture(-shim)?(\.c?js)?$/;

type Request = Args<'setup.apply'>;
type Outcome = Pick<RegistrationChange, 'action' | 'reason'>;

function userOf(caller: Caller): UserEnvironment {
  const { locations } = requireLocal(caller, 'Setup');
  return { homeDir: locations.HOME, env: locations };
}

async function readRegistered(client: ConfigClient, user: UserEnvironment): Promise<ServerEntry | undefined> {
  const { entries, refused } = (await ConfigFile.read(userConfig(client, user))).servers();
  const problem = refused.get(ENTRY_NAME);
  if (problem) throw new Error(`${problem.file}, line ${problem.line}: ${problem.message} Correct or delete it.`);
  return entries.get(ENTRY_NAME);
}

export async function listRegistrations(caller: Caller): Promise<{ clients: Registration[] }> {
  const user = userOf(caller);
  const clients = CONFIG_CLIENTS.map(async (client): Promise<Registration> => {
    const { path } = userConfig(client, user);
    const ownFolder = dirname(path) === resolve(user.homeDir) ? join(user.homeDir, '.claude') : dirname(path);
    const known = { client, title: DIALECTS[client].title, path, hasFiles: existsSync(path) || existsSync(ownFolder) };
    try {
      const entry = await readRegistered(client, user);
      if (!entry) return known;
      const [command, ...args] = commandLine(entry, user);
      return { ...known, entry: { command, args, home: homeOf(entry, user), disabled: entry.disabled === true } };
    } catch (error) {
      return { ...known, error: messageOf(error) };
    }
  });
  return { clients: await Promise.all(clients) };
}

/** One client's broken file does not keep the others from being set up. */
export async function register(
  library: Library,
  caller: Caller,
  request: Request,
): Promise<{ changes: RegistrationChange[] }> {
  const user = userOf(caller);
  const changes: RegistrationChange[] = [];
  for (const client of request.clients) {
    const outcome = await registerOne(library, client, user, request).catch(
      (error): Outcome => ({ action: 'failed', reason: messageOf(error) }),
    );
    changes.push({ client, title: DIALECTS[client].title, path: userConfig(client, user).path, ...outcome });
  }
  return { changes };
}

async function registerOne(
  library: Library,
  client: ConfigClient,
  user: UserEnvironment,
  request: Request,
): Promise<Outcome> {
  const { remove, dryRun } = request;
  const current = await readRegistered(client, user);
  if (current && current.transport !== 'stdio') {
    return { action: 'left alone', reason: `its "${ENTRY_NAME}" is a remote server. Rename that to have both.` };
  }
  if (remove && current && homeOf(current, user) !== request.home) {
    return { action: 'left alone', reason: `its "${ENTRY_NAME}" does not use ${request.home}.` };
  }
  const wanted = remove ? undefined : shimEntry(client, user, request, current);
  const backUp = (file: TextFile): Promise<void> => keepCopy(library, file);
  const { changed } = await setUserServer(client, user, ENTRY_NAME, wanted, { dryRun, backUp });
  if (!changed) return { action: 'unchanged' };
  return { action: remove ? 'removed' : current ? 'updated' : 'added' };
}

/** A machine restored without its key can keep no encrypted copy, and must still be able to set its clients up. */
async function keepCopy({ home, store }: Library, file: TextFile): Promise<void> {
  try {
    await new ConfigBackups(home, new Vault(home), new Links(store)).save(file);
  } catch (error) {
    if (toWireError(error).code !== 'SECRET_UNAVAILABLE') throw error;
  }
}

/** Keeps what the user has added to an earlier entry: other flags, variables and the client's own keys. */
function shimEntry(client: ConfigClient, user: UserEnvironment, request: Request, current?: ServerEntry): ServerEntry {
  const { node, shim, home, profile } = request;
  const isDefaultHome = home === homeOf({ ...current, transport: 'stdio', command: 'skillgesture', args: [] }, user);
  const earlier = (flag: string): string | undefined => flagValue(current?.args ?? [], flag);
  const flags = {
    '--client': client,
    '--home': isDefaultHome ? undefined : asLiteral(home),
    '--profile': profile ?? earlier('--profile'),
    '--workspace': earlier('--workspace'),
    '--scope': earlier('--scope'),
  };
  const args = Object.entries(flags).flatMap(([flag, value]) => (value === undefined ? [] : [flag, value]));
  return { ...current, transport: 'stdio', command: asLiteral(node), args: [asLiteral(shim), ...args] };
}

function flagValue(args: string[], flag: string): string | undefined {
  const at = args.findLastIndex((arg) => arg === flag || arg.startsWith(`${flag}=`));
  return args[at] === flag ? args[at + 1] : args[at]?.slice(flag.length + 1);
}

/** As the client would run it, so far as the variables are known here. */
function expand(text: string, { env }: UserEnvironment): string {
  const parts = splitReferences(text);
  return parts.map((part) => (typeof part === 'string' ? part : (env[part.name ?? ''] ?? part.source))).join('');
}

function commandLine({ command, args = [] }: ServerEntry, user: UserEnvironment): string[] {
  return command === undefined ? [] : [command, ...args].map((word) => expand(word, user));
}

/** The library that an entry leads to, if it runs this program at all. */
function homeOf(entry: ServerEntry, user: UserEnvironment): string | undefined {
  const words = commandLine(entry, user);
  if (!words.some((word) => OUR_EXECUTABLE.test(word))) return undefined;
  const named = flagValue(words, '--home') ?? expand(entry.env?.SKILLGESTURE_HOME ?? '', user);
  return resolveTyped(named || '~/.skillgesture', () => user.homeDir);
}
