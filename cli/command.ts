import { type Command, CommanderError, InvalidArgumentError, Option } from 'commander';
import { type Connection, connectOrStart } from '../protocol/connect.ts';
import { toWireError } from '../protocol/errors.ts';
import { SKILL_SCOPES } from '../protocol/hello.ts';
import { resolveHome } from '../protocol/home.ts';
import { type Call, controlClient } from './client.ts';
import { clearProgress, showProgress } from './progress.ts';
import { printable, toJson, writeOutput } from './terminal.ts';

export const EXIT = { done: 0, failed: 1, usage: 2, notRunning: 3 } as const;

/** What a command has to say, in both forms. */
export interface Report {
  /** Printed by `--json`, after `ok`. */
  data: object;
  /** Lines for people. Their control codes are made harmless, unless `paint` put them there. Empty entries are dropped. */
  text(): (string | false | undefined)[] | Promise<(string | false | undefined)[]>;
  exitCode?: number;
}

export interface Invocation<Options> {
  args: string[];
  options: Options;
  home: string;
  json: boolean;
  /** Connects at the first call, starting the daemon if need be. */
  call: Call;
}

export interface CommandSpec<Options> {
  /** The name and arguments, as commander reads them: `show <name>`. */
  usage: string;
  summary: string;
  /** What follows `skillgesture`. */
  example: string;
  options?: Option[];
  /** Returns nothing if it has printed by itself. Throws commander's `InvalidArgumentError` for wrong usage. */
  run(invocation: Invocation<Options>): Promise<Report | undefined>;
}

/** These two are sent once, when connecting, and so hold for every call of the command. */
export const workspaceOption = (): Option =>
  new Option('--workspace <name>', 'instead of the workspace of this folder');
export const remoteOption = (): Option =>
  new Option('--remote <name>', 'work on this team server instead of the local library');
export const whereOptions = (): Option[] => [workspaceOption(), remoteOption()];

export function scopeOption(description: string, scopes: readonly string[] = SKILL_SCOPES): Option {
  return new Option('--scope <scope>', description).choices(scopes);
}

export function numberOption(flags: string, description: string): Option {
  return new Option(flags, description).argParser((text: string): number => {
    if (/^\d+$/.test(text)) return Number(text);
    throw new InvalidArgumentError('It takes a whole number.');
  });
}

/** For the program or a group, the words that were typed after it. Its other commands are not built. */
export const typedAfter = new WeakMap<Command, string[]>();

function isWanted(parent: Command, name: string | undefined): boolean {
  const typed = typedAfter.get(parent)?.[0];
  return typed === undefined || typed === name;
}

export function addGroup(
  parent: Command,
  name: string,
  summary: string,
  ...adders: ((group: Command) => void)[]
): void {
  if (!isWanted(parent, name)) return;
  const group = parent.command(name).description(summary);
  typedAfter.set(group, typedAfter.get(parent)?.slice(1) ?? []);
  for (const add of adders) add(group);
}

export function addCommand<Options = object>(parent: Command, spec: CommandSpec<Options>): void {
  if (!isWanted(parent, spec.usage.split(' ', 1)[0])) return;
  const command = parent.command(spec.usage).description(spec.summary);
  for (const option of spec.options ?? []) command.addOption(option);
  command.addHelpText('after', `\nExample:\n  skillgesture ${spec.example}`).action(() => execute(command, spec));
}

async function execute<Options>(command: Command, spec: CommandSpec<Options>): Promise<void> {
  const options = command.optsWithGlobals<{ home?: string; json?: boolean; workspace?: string; remote?: string }>();
  const { json = false, workspace, remote } = options;
  const home = resolveHome(options.home);
  let connection: Connection | undefined;
  let client: Promise<Call> | undefined;
  const call: Call = async (name, params) => {
    client ??= connectOrStart(home, { channel: 'control', workspace, remote }).then((opened) => {
      connection = opened;
      return controlClient(opened, json ? undefined : showProgress);
    });
    return (await client)(name, params).finally(clearProgress);
  };
  try {
    const report = await spec.run({ args: command.args, options: options as Options, home, json, call });
    if (report) await print(report, json);
  } catch (error) {
    if (error instanceof InvalidArgumentError) command.error(`skillgesture: ${printable(error.message)}`);
    if (error instanceof CommanderError) throw error;
    const failure = toWireError(error);
    process.exitCode = EXIT.failed;
    if (json) writeOutput(toJson({ ok: false, error: failure }));
    process.stderr.write(`skillgesture: ${printable(failure.message)}\n`);
  } finally {
    // The end of the process closes it, and sooner than `destroy` would.
    connection?.socket.unref();
  }
}

async function print({ data, text, exitCode = EXIT.done }: Report, json: boolean): Promise<void> {
  process.exitCode = exitCode;
  if (json) writeOutput(toJson({ ok: exitCode === EXIT.done, ...data }));
  else {
    const lines = (await text()).filter((line) => typeof line === 'string');
    if (lines.length > 0) writeOutput(`${printable(lines.join('\n')).replace(/\n$/, '')}\n`);
  }
}
