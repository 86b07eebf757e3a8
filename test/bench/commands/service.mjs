import assert from 'node:assert/strict';
import { has, putStandIns } from '../../maintenance/stand-ins.mjs';
import { run, whenSuiteEnds } from '../support/scratch.mjs';

const withStandIns = new WeakSet();

/** A real service manager is the real user's whatever HOME says, so no command here exists without the stand-ins. */
export function serviceCommands({ home, library }) {
  if (!withStandIns.has(home)) whenSuiteEnds(putStandIns(home.user, home.options.env).end);
  withStandIns.add(home);

  const startDaemon = () => home.cli(['start']);
  async function checkService() {
    const { stdout } = await home.command(['skills', 'show', library.pick().ref]);
    assert.match(stdout, /This ends/);
    const daemon = await run('ps', ['-ww', '-o', 'command=', '-p', `${await home.daemonPid()}`]);
    assert.match(daemon.stdout, /--service/, 'The service did not take over');
  }
  const managers = has('systemd-socket-activate') ? ['launchd', 'systemd'] : ['launchd'];
  return managers.flatMap((manager) => [
    [`service install, ${manager}`, 'was installed', ['--manager', manager], { heavy: true, before: startDaemon }],
    [`service uninstall, ${manager}`, 'was removed', [], { heavy: true, before: checkService }],
  ]);
}
