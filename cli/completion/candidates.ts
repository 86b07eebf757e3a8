import { existsSync } from 'node:fs';
import type { Command, Option } from 'commander';
import { connectOrStart } from '../../protocol/connect.ts';
import { homePath, resolveHome } from '../../protocol/home.ts';
import { CONFIG_CLIENTS } from '../../protocol/server-entry.ts';
import { type Call, controlClient } from '../client.ts';
import { SCRIPTS } from './scripts.ts';

const DESCRIPTION_CHARS = 70;

type Candidate = [value: string, description?: string];
type Source = (call: Call) => Promise<Candidate[]>;

/** What the words before the cursor have said. */
interface Position {
  command: Command;
  operands: number;
  /** By option. A flag's is empty. */
  values: Record<string, string>;
  /** The option whose value the cursor is on. */
  awaited?: Option;
}

/** Lines of `value<TAB>description` for the last of `words`. They come from the commands' own declarations. */
export async function complete(programFor: (args: string[]) => Command, words: string[]): Promise<string[]> {
  const typed = words.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? [word]);
  // bash makes a word of the `=` in `--flag=value`.
  const current = typed.at(-1) === '=' ? '' : (typed.at(-1) ?? '');
  const before = typed.slice(1, -1).filter((word) => word !== '=');
  const position = walk(programFor(before), before);
  const candidates = await candidatesAt(position, current).catch((): Candidate[] => []);
  const fitting = candidates.filter(([value]) => value.startsWith(current) && isBareWord(value));
  return [...new Map(fitting.map(([value, description]) => [value, description ?? '']))].map(
    ([value, description]) => `${value}\t${description.replace(/\s+/g, ' ').slice(0, DESCRIPTION_CHARS)}`,
  );
}

/** bash puts a candidate on the command line unquoted. The second pattern takes a millisecond to compile. */
function isBareWord(value: string): boolean {
  return /^[\w@/.-]+$/.test(value) || /^[\p{L}\p{M}\p{N}@/._-]+$/u.test(value);
}

/** bash hands words over as they were typed. */
export function unquoted(word: string): string {
  return word.replace(/\\(.)|'([^']*)'?|"([^"]*)"?/gs, '$1$2$3');
}

function optionsOf(command: Command): Option[] {
  return [...command.options, ...(command.parent ? optionsOf(command.parent) : [])];
}

function walk(program: Command, words: string[]): Position {
  const position: Position = { command: program, operands: 0, values: {} };
  for (const word of words) {
    const { command, awaited } = position;
    const subcommand = command.commands.find((candidate) => candidate.name() === word);
    position.awaited = undefined;
    if (awaited) position.values[awaited.name()] = word;
    else if (word.startsWith('-')) {
      const option = optionsOf(command).find(({ long, short }) => [long, short].includes(word));
      if (option?.required) position.awaited = option;
      else if (option) position.values[option.name()] = '';
    } else if (subcommand) position.command = subcommand;
    else position.operands++;
  }
  return position;
}

async function candidatesAt(position: Position, current: string): Promise<Candidate[]> {
  const { command, operands, awaited } = position;
  const plain = (values: readonly string[] = []): Candidate[] => values.map((value) => [value]);
  if (awaited?.name() === 'client') return plain(CONFIG_CLIENTS);
  if (awaited) return awaited.argChoices ? plain(awaited.argChoices) : ask(position, BY_NAME[awaited.name()]);
  if (current.startsWith('-')) {
    const options = optionsOf(command).filter((option) => !option.hidden);
    return [...options.map(({ long = '', description }): Candidate => [long, description]), ['--help', 'show help']];
  }
  if (command.commands.length > 0) return command.commands.map((child) => [child.name(), child.description()]);

  const last = command.registeredArguments.at(-1);
  const argument = (command.registeredArguments[operands] ?? (last?.variadic ? last : undefined))?.name() ?? '';
  if (argument === 'shell') return plain(Object.keys(SCRIPTS));
  if (argument === 'clients') return plain(CONFIG_CLIENTS);
  if (!/^(names?|skills?)$/.test(argument)) return ask(position, BY_NAME[argument]);
  // With the flag `--group`, the name is that of a group.
  if (['new', 'add'].includes(command.name()) || position.values.group === '') return [];
  const source = BY_PARENT[command.parent?.name() ?? ''];
  return ask(position, source && ((call) => source(call, current)));
}

/** For an option or argument whose own name says what it takes. */
const BY_NAME: Record<string, Source> = { workspace: workspaces, with: workspaces, other: workspaces, remote: remotes };

/** For a `<name>`, by the command's group. */
const BY_PARENT: Record<string, (call: Call, current: string) => Promise<Candidate[]>> = {
  skills,
  mcp: servers,
  workspace: workspaces,
  remote: remotes,
};

/** Pressing Tab never makes a home, and never waits for a team server. */
async function ask({ values }: Position, source: Source | undefined): Promise<Candidate[]> {
  const home = resolveHome(values.home);
  if (!source || values.remote || !existsSync(homePath(home, 'store'))) return [];
  const connection = await connectOrStart(home, { channel: 'control', workspace: values.workspace });
  return source(controlClient(connection)).finally(() => connection.socket.unref());
}

async function skills(call: Call, prefix: string): Promise<Candidate[]> {
  return (await call('skills.complete', { prefix })).candidates.map(({ value, description }) => [value, description]);
}

async function workspaces(call: Call): Promise<Candidate[]> {
  return (await call('workspace.list', {})).workspaces.map(({ name }) => [name]);
}

async function remotes(call: Call): Promise<Candidate[]> {
  return (await call('remote.list', {})).remotes.map(({ name, url }) => [name, url]);
}

async function servers(call: Call): Promise<Candidate[]> {
  return (await call('servers.snapshot', {})).records.map(({ name }) => [name]);
}
