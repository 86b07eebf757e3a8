import { hash } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { SkillgestureError } from '../../protocol/errors.ts';
import { defaultHome, homePath } from '../../protocol/home.ts';
import { installedService } from '../../protocol/launch.ts';
import { type Manager, runManager, type Service } from '../../protocol/service.ts';
import { requireRoomForHome } from '../home.ts';
import { installation } from '../installation.ts';
import { stopDaemon } from '../running.ts';
import { launchd } from './launchd.ts';
import type { ServiceManager, ServicePlan } from './manager.ts';
import { systemd } from './systemd.ts';

const UNLOAD_MS = 10_000;
const BY_NAME: Record<Manager, ServiceManager> = { systemd, launchd };

export interface ServiceOptions {
  manager?: Manager;
  dryRun?: boolean;
}

export interface ServiceChange {
  action: 'installed' | 'updated' | 'removed' | 'unchanged' | 'absent';
  manager: Manager;
  name: string;
  files: ServicePlan['files'];
}

function planService(home: string, chosen?: Manager): { service: Service; files: ServicePlan['files'] } {
  const manager = chosen ?? installedService(home)?.manager ?? (process.platform === 'darwin' ? 'launchd' : 'systemd');
  const { node, daemon, root } = installation();
  const command = [node, daemon, '--service', '--home', home];
  const certificates = process.env.NODE_EXTRA_CA_CERTS;
  const unwritable = [...command, certificates ?? ''].find((word) => /\p{Cc}/u.test(word));
  if (unwritable) {
    const message = `A service cannot use the path ${JSON.stringify(unwritable)}, as it holds a control character.`;
    throw new SkillgestureError('INVALID_INPUT', message);
  }
  const { files, ...plan } = BY_NAME[manager].plan({
    home,
    suffix: home === defaultHome() ? '' : hash('sha256', home).slice(0, 8),
    command,
    environment: certificates ? [['NODE_EXTRA_CA_CERTS', certificates]] : [],
    template: (path) => readFileSync(join(root, path), 'utf8'),
  });
  return { service: { manager, ...plan, node, script: daemon, files: files.map((file) => file.path) }, files };
}

/** Why no service can be installed here, if none can. */
export async function managerFault(home: string, chosen?: Manager): Promise<string | undefined> {
  const { manager } = planService(home, chosen).service;
  const { ok, output } = await runManager(BY_NAME[manager].probe);
  return ok ? undefined : `${manager} does not run for this user (${output.split('\n')[0]})`;
}

export async function isLoaded(service: Service): Promise<boolean> {
  return (await runManager(BY_NAME[service.manager].isLoaded(service))).ok;
}

export async function installService(home: string, options: ServiceOptions = {}): Promise<ServiceChange> {
  requireRoomForHome(home);
  const { service, files } = planService(home, options.manager);
  const previous = installedService(home);
  const isCurrent =
    JSON.stringify(previous) === JSON.stringify(service) &&
    files.every(({ path, text }) => existsSync(path) && readFileSync(path, 'utf8') === text) &&
    (await isLoaded(service));
  const { manager, name } = service;
  const action = isCurrent ? 'unchanged' : previous ? 'updated' : 'installed';
  if (isCurrent || options.dryRun) return { action, manager, name, files };

  const fault = await managerFault(home, manager);
  if (fault) throw notInstalled(fault);
  await uninstallService(home, { manager: previous?.manager ?? manager });
  mkdirSync(home, { recursive: true, mode: 0o700 });
  for (const { path, text } of files) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text, { mode: 0o644 });
  }
  // The manager's daemon can take over only from one that has gone.
  await stopDaemon(home);
  writeFileSync(homePath(home, 'service'), JSON.stringify(service), { mode: 0o600 });
  for (const command of BY_NAME[manager].load(service)) {
    const { ok, output } = await runManager(command);
    if (ok) continue;
    await uninstallService(home);
    throw notInstalled(`\`${command.join(' ')}\` failed (${output})`);
  }
  return { action, manager, name, files };
}

function notInstalled(cause: string): SkillgestureError {
  const message = `No service was installed: ${cause}. Skillgesture works without one, as agents start the daemon themselves.`;
  return new SkillgestureError('DAEMON_UNAVAILABLE', message);
}

/** Works from the names alone when the home, and its note of the service, has been deleted. */
export async function uninstallService(home: string, options: ServiceOptions = {}): Promise<ServiceChange> {
  const noted = installedService(home);
  const service = noted ?? planService(home, options.manager).service;
  const { manager, name } = service;
  const files = service.files.filter(existsSync).map((path) => ({ path, text: readFileSync(path, 'utf8') }));
  if (!noted && files.length === 0) return { action: 'absent', manager, name, files };
  if (!options.dryRun) {
    // Without the note, an agent that loses its daemon starts its own instead of waking the service.
    rmSync(homePath(home, 'service'), { force: true });
    // These fail when the manager has not loaded the service, which is the state wanted.
    for (const command of BY_NAME[manager].unload(service)) await runManager(command);
    // launchd returns before the job has gone, and until then refuses to load it again.
    for (const deadline = Date.now() + UNLOAD_MS; Date.now() < deadline && (await isLoaded(service)); ) await delay(50);
    for (const { path } of files) rmSync(path);
    for (const command of BY_NAME[manager].forget) await runManager(command);
  }
  return { action: 'removed', manager, name, files };
}

export function describeServiceChange({ action, manager, name, files }: ServiceChange, dryRun = false): string[] {
  if (action === 'absent') return ['No service is installed.'];
  if (action === 'unchanged') return [`The ${manager} service ${name} is already installed.`];
  const heading = `The ${manager} service ${name} ${dryRun ? 'would be' : 'was'} ${action}:`;
  return [heading, ...files.map(({ path }) => `  ${path}`)];
}
