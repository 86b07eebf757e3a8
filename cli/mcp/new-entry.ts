import { InvalidArgumentError } from 'commander';
import type { Params } from '../../protocol/methods.ts';

export interface AddOptions
  extends Pick<Params<'servers.save'>, 'transport' | 'url' | 'cwd' | 'description' | 'plain' | 'scope'> {
  env?: string[];
  header?: string[];
}

/** The message leaves the text out, as it may be a key. */
function toMap(pairs: string[] | undefined, shape: RegExp, usage: string): Record<string, string> {
  return Object.fromEntries(
    (pairs ?? []).map((pair) => {
      const [, key, value] = shape.exec(pair) ?? [];
      if (key === undefined || value === undefined) throw new InvalidArgumentError(`Write it as ${usage}.`);
      return [key, value];
    }),
  );
}

/** What `mcp add` stores, from its words and options. */
export function entryOf([first, ...rest]: string[], options: AddOptions): Params<'servers.save'> {
  const { transport, cwd, description, plain, scope } = options;
  const isUrl = rest.length === 0 && /^https?:\/\//.test(first ?? '');
  if ((first === undefined) === (options.url === undefined)) {
    throw new InvalidArgumentError('Give either a command after --, or a URL.');
  }
  const url = isUrl ? first : options.url;
  const slip = findSlip(first, url, options);
  if (slip) throw new InvalidArgumentError(slip);
  return {
    ...(url !== undefined ? { url } : { command: first, args: rest }),
    ...{ transport, cwd, description, plain, scope, replace: true },
    env: toMap(options.env, /^([^=]+)=(.*)$/s, '--env KEY=VALUE'),
    headers: toMap(options.header, /^([\w-]+) *[:=] *(.*)$/, '--header "Name: value"'),
  };
}

/** Slips that would store an entry that cannot work, or a key where it is not looked for. */
function findSlip(
  command: string | undefined,
  url: string | undefined,
  { env, header }: AddOptions,
): string | undefined {
  if (url === undefined) {
    if (/^\w+=/.test(command ?? '')) return 'The command starts with KEY=VALUE. Give each variable its own --env.';
    return header && '--header is for a URL. Give a command its keys with --env.';
  }
  if (!/^(https?:\/\/|\$\{)/i.test(url)) return 'A URL starts with https:// or http://.';
  return env && '--env is for a command. Give a URL its keys with --header.';
}
