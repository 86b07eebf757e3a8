import { existsSync } from 'node:fs';
import { BUILD } from '../../protocol/build.ts';
import { messageOf } from '../../protocol/errors.ts';
import { defaultHome, homePath } from '../../protocol/home.ts';
import type { Status } from '../../protocol/methods/daemon.ts';
import type { Call } from '../client.ts';
import { EXIT, type Report } from '../command.ts';
import { paint, plural } from '../terminal.ts';
import { checkRegistrations, checkShim } from './clients.ts';
import { checkHome, checkService, checkStoredContent } from './files.ts';
import { about, type Finding, shellWord } from './finding.ts';

const LISTED_PROBLEMS = 10;
const COLOURS = { ok: 'green', warning: 'yellow', error: 'red' } as const;

export async function runDoctor(home: string, call: Call): Promise<Report> {
  // The home comes first: a daemon that starts would mend its mode before it was seen.
  const onDisk = [...checkHome(home), ...(await checkService(home))];
  // A daemon that starts may make the store, or put a restored one in its place.
  const status = call('daemon.status', {});
  await status.catch(() => {});
  const [stored, live] = await Promise.all([checkStoredContent(home), checkDaemon(home, call, status)]);
  const findings = [...onDisk, ...stored, ...live].map((found) => forHome(home, found));
  const count = (level: Finding['level']): number => findings.filter((found) => found.level === level).length;
  const [errors, warnings] = [count('error'), count('warning')];
  return {
    data: { errors, warnings, findings },
    exitCode: errors > 0 ? EXIT.failed : EXIT.done,
    text: () => [
      ...findings.flatMap((found) => [
        `${paint(COLOURS[found.level], found.level.padEnd(8))}${found.check.padEnd(15)}${found.message}`,
        found.level !== 'ok' && `${''.padEnd(8)}${paint('bold', 'mend'.padEnd(15))}${found.mend}`,
      ]),
      errors + warnings > 0 ? `\n${plural(errors, 'error')}, ${plural(warnings, 'warning')}.` : '\nAll is well.',
    ],
  };
}

/** A mend that is pasted must act on the home that was examined. */
function forHome(home: string, found: Finding): Finding {
  if (found.level === 'ok' || (home === defaultHome() && !process.env.SKILLGESTURE_HOME)) return found;
  return { ...found, mend: found.mend.replace(/(?<=`skillgesture [^`]*)`/g, () => ` --home ${shellWord(home)}\``) };
}

async function checkDaemon(home: string, call: Call, asked: Promise<Status>): Promise<Finding[]> {
  const { ok, error } = about('socket');
  let status: Status;
  try {
    status = await asked;
  } catch (failure) {
    const mend = 'Mend what is listed above, or see `skillgesture logs`. Keys, watches and clients were not checked.';
    return [error(messageOf(failure), mend)];
  }
  return [
    ok(`The daemon (pid ${status.pid}) answers at ${homePath(home, 'socket')}.`),
    checkVersions(status),
    await checkKey(home, call),
    ...checkWatches(status),
    ...checkProblems(status),
    ...checkRegistrations(home, (await call('setup.list', {})).clients),
    ...(await checkShim(home)),
  ];
}

function checkVersions({ version }: Status): Finding {
  const { ok, warning } = about('versions');
  if (version === BUILD.version) return ok(`Skillgesture ${version}, Node ${process.versions.node}.`);
  const mend = 'Upgrade or remove the older install, then run `skillgesture setup` from the newer one.';
  return warning(`The daemon is version ${version}, and this command is ${BUILD.version}.`, mend);
}

async function checkKey(home: string, call: Call): Promise<Finding> {
  const { ok, error } = about('key');
  try {
    const { inUse } = await call('key.check', {});
    return ok(inUse ? `${homePath(home, 'key')} fits the store.` : 'None is needed until a secret is stored.');
  } catch (failure) {
    const [cause = '', ...advice] = messageOf(failure).split(/(?<=\.) (?=Put )/);
    return error(cause, advice.join(' ') || `Put the right key file back at ${homePath(home, 'key')}.`);
  }
}

function checkWatches({ watches }: Status): Finding[] {
  const { ok, warning } = about('watches');
  const own = watches.filter(({ kind }) => kind !== 'ambient');
  const lost = own.filter(({ path }) => !existsSync(path));
  if (lost.length === 0) return [ok(own.length > 0 ? `${plural(own.length, 'path')} watched.` : 'Nothing is watched.')];
  return lost.map(({ kind, path }) =>
    warning(
      `${path} is watched but is gone.`,
      `Put it back, or run \`skillgesture ${kind} unwatch ${shellWord(path)}\`.`,
    ),
  );
}

function checkProblems({ problems }: Status): Finding[] {
  const { warning } = about('library');
  const findings = problems
    .toSorted((a, b) => Number(a.severity === 'warning') - Number(b.severity === 'warning'))
    .slice(0, LISTED_PROBLEMS)
    .map(({ file, line, message }) =>
      warning(`${file}${line ? `:${line}` : ''}: ${message}`, 'See to that file, then run `skillgesture reload`.'),
    );
  const more = problems.length - LISTED_PROBLEMS;
  return more > 0 ? [...findings, warning(`${more} more.`, 'List them with `skillgesture status --json`.')] : findings;
}
