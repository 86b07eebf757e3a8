import { InvalidArgumentError, Option } from 'commander';
import { toClientName } from '../../protocol/clients.ts';
import { isRecordId } from '../../protocol/ids.ts';
import { CONFIG_CLIENTS, type ConfigClient, SERVER_SCOPES, type ServerScope } from '../../protocol/server-entry.ts';
import { scopeOption } from '../command.ts';

export function serverScopeOption(description: string): Option {
  const option = scopeOption(description, SERVER_SCOPES);
  const parse = option.parseArg;
  // `workspace` is what the skills commands call the same scope.
  return option.argParser((text, previous) => parse?.(text.toLowerCase().replace(/^workspace$/, 'project'), previous));
}

export function clientOption(description: string): Option {
  return new Option('--client <name>', `${description}: ${CONFIG_CLIENTS.join(', ')}`).argParser(
    (text): ConfigClient => {
      const client = CONFIG_CLIENTS.find((known) => known === toClientName(text));
      if (client) return client;
      throw new InvalidArgumentError(`The clients are ${CONFIG_CLIENTS.join(', ')}.`);
    },
  );
}

export function repeatedOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text: string, earlier: string[] = []) => [...earlier, text]);
}

export const plainOption = (): Option => repeatedOption('--plain <key>', "this key's value is no secret (repeatable)");

/** A record is named by its name or by its id. */
export function selector(
  text: string,
  scope?: ServerScope,
): { name?: string; server_id?: string; scope?: ServerScope } {
  return isRecordId('mcp', text) ? { server_id: text } : { name: text, scope };
}
