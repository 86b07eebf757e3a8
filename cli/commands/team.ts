import { type Command, InvalidArgumentError, Option } from 'commander';
import { ROLES, type Role } from '../../protocol/method.ts';
import type { Identity } from '../../protocol/methods/team.ts';
import type { Params } from '../../protocol/methods.ts';
import { addCommand, addGroup, numberOption } from '../command.ts';
import { isTerminal, paint, table } from '../terminal.ts';

export function addTeamCommands(program: Command): void {
  addGroup(program, 'http', 'Serve this library to a team', addHttpCommands);
  addGroup(program, 'token', "Give and take away access to this library's HTTP server", addTokenCommands);
  addGroup(program, 'remote', 'Name the team servers that --remote can use', addRemoteCommands);
}

/** An option that may be given several times. Its values arrive as a list under `attribute`. */
function listOption(flags: string, description: string, attribute: string): Option {
  const option = new Option(flags, `${description} (repeatable)`);
  option.attributeName = () => attribute;
  return option.argParser((value: string, earlier: string[] = []) => [...earlier, value]);
}

function standing({ user, role, workspaces }: Identity): string {
  return `${user}, with the ${role} role in ${workspaces.join(', ')}`;
}

function addHttpCommands(http: Command): void {
  addCommand<Params<'http.enable'> & { timeout?: number }>(http, {
    usage: 'enable',
    summary: 'Serve REST and MCP over HTTP, now and after every restart. Replaces earlier settings',
    example: 'http enable --listen 0.0.0.0:7411 --tls-cert cert.pem --tls-key key.pem',
    options: [
      new Option('--listen <host:port>', 'the address; port 0 picks a free one').default('127.0.0.1:7411'),
      new Option('--tls-cert <file>', 'the certificate chain, as PEM'),
      new Option('--tls-key <file>', 'its private key, as PEM'),
      new Option('--behind-proxy <url>', 'the public URL of a proxy that ends TLS'),
      listOption('--allow-host <name>', 'a further name that clients call the server by', 'allowHosts'),
      numberOption('--rate-limit <count>', 'requests a minute for each token (default: 6000)'),
      numberOption('--timeout <seconds>', 'how long a connection may stall (default: 60)'),
      new Option('--share-existing', 'let every token read the global records that this home already holds'),
    ],
    async run({ call, options }) {
      const { listen, tlsCert, tlsKey, behindProxy, allowHosts, rateLimit, timeout, shareExisting } = options;
      const settings = { listen, tlsCert, tlsKey, behindProxy, allowHosts, rateLimit, shareExisting };
      const result = await call('http.enable', { ...settings, timeoutSeconds: timeout });
      return {
        data: result,
        text: () => [
          `Serving ${result.url}/v1 and ${result.url}/mcp${behindProxy ? `, on ${result.listen}` : ''}.`,
          'Let someone in with `skillgesture token create --user NAME --workspace NAME --role write`.',
        ],
      };
    },
  });

  addCommand(http, {
    usage: 'disable',
    summary: 'Stop serving HTTP. Tokens and records stay',
    example: 'http disable',
    async run({ call }) {
      const result = await call('http.disable', {});
      return { data: result, text: () => [result.wasEnabled ? 'HTTP is off.' : 'HTTP was already off.'] };
    },
  });
}

function addTokenCommands(token: Command): void {
  addCommand<{ user: string; workspaces: string[]; role: Role; expires?: string }>(token, {
    usage: 'create',
    summary: 'Make a token. It is shown this once',
    example: 'token create --user alice --workspace ws-platform --role write --expires 90d',
    options: [
      new Option('--user <name>', 'whose it is').makeOptionMandatory(),
      listOption('--workspace <name>', 'where it works', 'workspaces').makeOptionMandatory(),
      new Option('--role <role>', 'what it may do').choices(ROLES).default('read'),
      new Option('--expires <when>', 'a span such as 12h or 90d, or a date (default: never)'),
    ],
    async run({ call, options: { user, workspaces, role, expires } }) {
      const result = await call('token.create', { user, workspaces, role, expires });
      const until = result.expiresAt ? `, until ${result.expiresAt}` : '';
      // A pipe gets the token alone, so that it can go straight to a file or to `remote add`.
      const note = isTerminal && `Token ${result.id} for ${standing(result)}${until}. It is not shown again:`;
      return { data: result, text: () => [note, paint('bold', result.token)] };
    },
  });

  addCommand(token, {
    usage: 'list',
    summary: 'List the tokens, without their values',
    example: 'token list',
    async run({ call }) {
      const result = await call('token.list', {});
      const rows = result.tokens.map(({ id, user, role, state, createdAt, expiresAt, workspaces }) => [
        ...[id, user, role, state, createdAt.slice(0, 10)],
        expiresAt ? `${expiresAt.slice(0, 16)}Z` : 'never',
        workspaces.join(', '),
      ]);
      const header = ['ID', 'USER', 'ROLE', 'STATE', 'CREATED', 'EXPIRES', 'WORKSPACES'];
      return { data: result, text: () => (rows.length ? table(header, rows) : ['There are no tokens.']) };
    },
  });

  addCommand<{ user?: string }>(token, {
    usage: 'revoke [id]',
    summary: 'Make a token stop working at once',
    example: 'token revoke 3f9c2a71b0de',
    options: [new Option('--user <name>', 'every token of this user')],
    async run({ call, args: [id], options: { user } }) {
      if (Boolean(id) === Boolean(user)) throw new InvalidArgumentError("Give a token's id, or --user.");
      const result = await call('token.revoke', user ? { user } : { id: id ?? '' });
      return { data: result, text: () => result.revoked.map((each) => `Revoked ${each.id}, of ${each.user}.`) };
    },
  });
}

async function askForToken(file: string | undefined): Promise<string> {
  const { SKILLGESTURE_TOKEN } = process.env;
  if (!file && SKILLGESTURE_TOKEN) return SKILLGESTURE_TOKEN;
  if (file || !process.stdin.isTTY) {
    const { legacyHookDecode } = await import('@exodus/bytes/encoding-lite.js');
    const [{ readFile }, { buffer }] = await Promise.all([import('node:fs/promises'), import('node:stream/consumers')]);
    return legacyHookDecode(await (file ? readFile(file) : buffer(process.stdin)));
  }
  const typed = await (await import('@clack/prompts')).password({ message: 'Token', output: process.stderr });
  return typeof typed === 'string' ? typed : '';
}

function addRemoteCommands(remote: Command): void {
  addCommand<{ token?: string; tokenFile?: string; ca?: string }>(remote, {
    usage: 'add <name> <url>',
    summary: 'Remember a team server. The token is asked for, or read from stdin or $SKILLGESTURE_TOKEN',
    example: 'remote add team https://skills.example.com < token.txt',
    options: [
      new Option('--token-file <file>', 'read the token from this file'),
      new Option('--token <token>', 'the token itself, which other users of this machine can then see'),
      new Option('--ca <file>', "trust this PEM certificate for the server's TLS"),
    ],
    async run({ call, args: [name = '', url = ''], options }) {
      const token = options.token ?? (await askForToken(options.tokenFile));
      if (!token.trim()) throw new InvalidArgumentError('Give the token on stdin, or with --token-file.');
      const result = await call('remote.add', { name, url, token, caFile: options.ca });
      return { data: result, text: () => [`${result.name} is ${result.url}, where you are ${standing(result)}.`] };
    },
  });

  addCommand(remote, {
    usage: 'list',
    summary: 'List the team servers',
    example: 'remote list',
    async run({ call }) {
      const result = await call('remote.list', {});
      const rows = result.remotes.map((each) => [
        each.name,
        each.url,
        each.user,
        each.role,
        each.workspaces.join(', '),
      ]);
      const header = ['REMOTE', 'URL', 'USER', 'ROLE', 'WORKSPACES'];
      return { data: result, text: () => (rows.length ? table(header, rows) : ['There are no remotes.']) };
    },
  });

  addCommand(remote, {
    usage: 'remove <name>',
    summary: 'Forget a team server and its token',
    example: 'remote remove team',
    async run({ call, args: [name = ''] }) {
      return { data: await call('remote.remove', { name }), text: () => [`Removed the remote ${name}.`] };
    },
  });
}
