import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { InvalidArgumentError } from 'commander';
import { toClientName } from '../../protocol/clients.ts';
import { connectOrStart } from '../../protocol/connect.ts';
import { messageOf } from '../../protocol/errors.ts';
import { defaultHome, homePath } from '../../protocol/home.ts';
import { installedService } from '../../protocol/launch.ts';
import type { RegistrationChange } from '../../protocol/methods/maintenance.ts';
import { CONFIG_CLIENTS, type ConfigClient } from '../../protocol/server-entry.ts';
import { type Call, controlClient } from '../client.ts';
import { EXIT, type Invocation, type Report } from '../command.ts';
import { installation } from '../installation.ts';
import { stopDaemon } from '../running.ts';
import {
  describeServiceChange,
  installService,
  managerFault,
  type ServiceChange,
  uninstallService,
} from '../service/install.ts';
import { paint, table } from '../terminal.ts';
import { isInstalled } from './detect.ts';

const OFFERED_MODEL = 'minishlab/potion-retrieval-32M';

export interface SetupOptions {
  yes?: boolean;
  dryRun?: boolean;
  remove?: boolean;
  service: boolean;
  model?: string | true;
  profile?: string;
}

interface Choices {
  clients: ConfigClient[];
  service: boolean;
  model?: string;
  notes: string[];
}

export async function runSetup(invocation: Invocation<SetupOptions>): Promise<Report> {
  const { home, options, json } = invocation;
  const { yes, dryRun = false, remove, profile } = options;
  const named = readClientNames(invocation.args, home);
  if (!yes && !dryRun && (json || !process.stdin.isTTY || !process.stdout.isTTY)) {
    throw new InvalidArgumentError('There is no terminal to ask on. Add --yes, or --dry-run to see what it would do.');
  }
  const changeClients = async (call: Call): Promise<Choices & { changes: RegistrationChange[] }> => {
    const choices = await choose({ ...invocation, call }, named);
    const { node, shim } = installation();
    const request = { clients: choices.clients, node, shim, home, profile, remove, dryRun };
    return { ...choices, ...(await call('setup.apply', request)) };
  };
  const usesScratch = (dryRun || remove) && !(await hasWorkingLibrary(invocation));
  const outcome = await (usesScratch ? withScratchDaemon(changeClients) : changeClients(invocation.call));
  const { changes, notes, model } = outcome;

  const failures: string[] = [];
  let service: ServiceChange | undefined;
  try {
    if (outcome.service) service = await (remove ? uninstallService : installService)(home, { dryRun });
  } catch (error) {
    failures.push(messageOf(error));
  }
  if (model && !dryRun && !(await useModel(home, model))) {
    failures.push(
      `The model was not set up. Search works without it; to try again: skillgesture embeddings use ${model}`,
    );
  }
  if (remove && named.length === 0 && !dryRun) await stopDaemon(home);

  return {
    data: { dryRun, clients: changes, service, model, notes, failures },
    exitCode: failures.length > 0 || changes.some(({ action }) => action === 'failed') ? EXIT.failed : EXIT.done,
    text: () => [
      ...describeChanges(changes, dryRun),
      ...(service ? describeServiceChange(service, dryRun) : []),
      model && dryRun && `The embedding model ${model} would be set up.`,
      ...notes,
      ...failures.map((failure) => paint('red', failure)),
      closingLine(home, options, changes),
    ],
  };
}

function readClientNames(spellings: string[], home: string): ConfigClient[] {
  const names = spellings.map((spelling) => {
    const name = CONFIG_CLIENTS.find((client) => client === toClientName(spelling.replace(' ', '-')));
    if (name) return name;
    const { node, shim } = installation();
    const args = home === defaultHome() ? [shim] : [shim, '--home', home];
    const advice = `Any other client takes this as a stdio server: ${JSON.stringify({ command: node, args })}`;
    throw new InvalidArgumentError(`Setup knows ${CONFIG_CLIENTS.join(', ')}, but not "${spelling}". ${advice}`);
  });
  return [...new Set(names)];
}

/** Every question is asked before anything changes. */
async function choose({ home, options, call }: Invocation<SetupOptions>, named: ConfigClient[]): Promise<Choices> {
  const { remove } = options;
  const ask = options.yes || options.dryRun ? undefined : await import('./questions.ts');
  const notes: string[] = [];
  if (!remove && installation().root.includes('/_npx/')) {
    notes.push('This copy is in the cache of npx, which npm may empty. Install it globally, then run setup again.');
  }

  const { clients: all } = await call('setup.list', {});
  const found = all.filter(remove ? ({ entry, error }) => entry || error : isInstalled);
  const proposed = named.length > 0 ? all.filter(({ client }) => named.includes(client)) : found;
  const offered = remove ? proposed : all;
  const question = remove ? 'Remove Skillgesture from which clients?' : 'Add Skillgesture to which clients?';
  const clients = ask && offered.length > 0 ? await ask.askWhich(question, offered, proposed) : proposed;
  if (proposed.length + clients.length === 0) {
    notes.push(remove ? 'No client is set up.' : `No client was found. Name one: ${CONFIG_CLIENTS.join(', ')}.`);
  }

  let service = options.service && !(remove && named.length > 0);
  const fault = service && !remove ? await managerFault(home) : undefined;
  if (fault) notes.push(`No background service: ${fault}. Agents start the daemon themselves.`);
  if (fault) service = false;
  if (ask && service && Boolean(installedService(home)) === Boolean(remove)) {
    const start = 'Start the daemon at login, so that watches and backups run without an agent?';
    service = await ask.askWhether(remove ? 'Remove the background service?' : start, true);
  }

  let model = options.model === true ? OFFERED_MODEL : options.model;
  if (ask && !model && !remove && !(await hasModel(call))) {
    const offer = `Download the embedding model ${OFFERED_MODEL} from huggingface.co, to search by meaning too?`;
    if (await ask.askWhether(offer, false)) model = OFFERED_MODEL;
  }
  return { clients: clients.map(({ client }) => client), service, model, notes };
}

async function hasModel(call: Call): Promise<boolean> {
  return (await call('daemon.status', {})).settings.search !== 'lexical';
}

async function hasWorkingLibrary({ home, call }: Invocation<SetupOptions>): Promise<boolean> {
  if (!existsSync(homePath(home, 'store'))) return false;
  return call('setup.list', {}).then(
    () => true,
    () => false,
  );
}

/** Configs are read by a daemon. Neither a dry run nor a removal may leave a new home behind, or need a sound store. */
async function withScratchDaemon<Outcome>(work: (call: Call) => Promise<Outcome>): Promise<Outcome> {
  const scratch = mkdtempSync(join(tmpdir(), 'skillgesture-'));
  try {
    return await work(controlClient(await connectOrStart(scratch, { channel: 'control' })));
  } finally {
    await stopDaemon(scratch);
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** Its output goes to stderr, which leaves stdout to this command's own result. */
async function useModel(home: string, model: string): Promise<boolean> {
  const args = [process.argv[1] ?? '', '--home', home, 'embeddings', 'use', '--', model];
  const [status] = await once(spawn(process.execPath, args, { stdio: ['ignore', 2, 2] }), 'exit');
  return status === 0;
}

function describeChanges(changes: RegistrationChange[], dryRun: boolean): string[] {
  const rows = changes.map(({ title, action, path }) => [
    title,
    action === 'failed' ? paint('red', action) : `${dryRun && action !== 'unchanged' ? 'would be ' : ''}${action}`,
    path,
  ]);
  const reasons = changes.flatMap(({ title, reason }) => (reason ? [`${title}: ${reason}`] : []));
  return [...table(['CLIENT', 'ENTRY', 'FILE'], rows), ...reasons];
}

function closingLine(home: string, { dryRun, remove }: SetupOptions, changes: RegistrationChange[]): string | false {
  if (dryRun) return 'This was a dry run: nothing was changed.';
  if (remove) return existsSync(home) && `The library is still in ${home}.`;
  const isChanged = changes.some(({ action }) => action === 'added' || action === 'updated');
  return (
    isChanged &&
    'Restart those clients. Add skills with `skillgesture skills push DIR`; check with `skillgesture doctor`.'
  );
}
