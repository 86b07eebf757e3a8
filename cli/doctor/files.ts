import { existsSync, statSync } from 'node:fs';
import { keptBackups, restoreAdvice } from '../../protocol/backups.ts';
import { freeBytes } from '../../protocol/disk.ts';
import { messageOf, toWireError } from '../../protocol/errors.ts';
import { homePath } from '../../protocol/home.ts';
import { installedService } from '../../protocol/launch.ts';
import { formatBytes } from '../../protocol/limits.ts';
import { checkStore } from '../../protocol/store-check.ts';
import { installation } from '../installation.ts';
import { isLoaded, uninstallService } from '../service/install.ts';
import { plural } from '../terminal.ts';
import { about, type Finding, shellWord } from './finding.ts';

const LOW_DISK_BYTES = 100 * 1024 * 1024;
const LISTED_DAMAGE = 5;

/** These checks need no daemon, so they still speak when none can start. */
export function checkHome(home: string): Finding[] {
  const { ok, warning, error } = about('home');
  if (!existsSync(home)) return [ok(`${home} does not exist yet, and the daemon makes it.`)];
  if (!statSync(home).isDirectory())
    return [error(`${home} is not a folder.`, 'Move it away, or give another --home.')];
  const paths = [home, ...(['store', 'key', 'socket', 'backups'] as const).map((name) => homePath(home, name))];
  const findings = paths.filter(existsSync).flatMap((path) => {
    const stats = statSync(path);
    if (stats.uid !== process.getuid?.()) {
      const mend = `Run \`sudo chown -R "$USER" ${shellWord(home)}\`, or run Skillgesture as its owner.`;
      return [error(`${path} belongs to another user.`, mend)];
    }
    if ((stats.mode & 0o077) === 0) return [];
    const mend = `Run \`chmod ${stats.isDirectory() ? 700 : 600} ${shellWord(path)}\`.`;
    return [error(`${path} has mode ${(stats.mode & 0o777).toString(8)}, which lets other users in.`, mend)];
  });
  const free = freeBytes(home);
  if (free === 0) findings.push(error(`The disk that holds ${home} is full.`, 'Free some space.'));
  else if (free < LOW_DISK_BYTES) findings.push(warning(`Only ${formatBytes(free)} are free.`, 'Free some space.'));
  return findings.length > 0 ? findings : [ok(`${home} is private.`)];
}

export async function checkStoredContent(home: string): Promise<Finding[]> {
  const { ok, error } = about('store');
  if (!existsSync(homePath(home, 'store'))) return [];
  try {
    const { skills, servers, files, damage } = await checkStore(homePath(home, 'store'), { home });
    if (damage.length > 0) {
      const more = damage.length > LISTED_DAMAGE ? `; and ${damage.length - LISTED_DAMAGE} more` : '';
      const mend = `${restoreAdvice(home)} To keep later changes, first copy them out with \`skillgesture skills pull\`.`;
      return [error(`Damaged: ${damage.slice(0, LISTED_DAMAGE).join('; ')}${more}.`, mend)];
    }
    const counts = `${plural(skills, 'skill')}, ${plural(servers, 'MCP server')} and ${plural(files, 'file')}`;
    const backups = plural(keptBackups(home, 'daily').length, 'automatic backup');
    return [ok(`Sound: ${counts} checked; ${backups}.`)];
  } catch (failure) {
    const mends: Record<string, string> = {
      STORE_CORRUPT: restoreAdvice(home),
      STORE_TOO_NEW: 'Install the release that wrote it, or a later one.',
    };
    return [error(messageOf(failure), mends[toWireError(failure).code] ?? 'Check the permissions of the file.')];
  }
}

export async function checkService(home: string): Promise<Finding[]> {
  const { ok, warning, error } = about('service');
  const service = installedService(home);
  const mend = 'Run `skillgesture service install`.';
  if (!service) {
    const [leftOver] = (await uninstallService(home, { dryRun: true }).catch(() => undefined))?.files ?? [];
    if (leftOver) return [warning(`${leftOver.path} is there, but the home has lost its note of the service.`, mend)];
    return [ok('None is installed, so agents start the daemon.')];
  }
  const { manager, name, node, script, files } = service;
  const missing = [...files, node, script].find((path) => !existsSync(path));
  if (missing) return [error(`The service ${name} needs ${missing}, which is gone.`, mend)];
  if (!(await isLoaded(service))) return [warning(`${manager} has not loaded ${name}.`, mend)];
  if (script !== installation().daemon) return [warning(`The service ${name} runs another install, ${script}.`, mend)];
  return [ok(`${manager} looks after ${name}.`)];
}
