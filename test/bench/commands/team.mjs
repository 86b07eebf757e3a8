import { join } from 'node:path';
import { writeSkill } from '../support/library.mjs';
import { adminCalled, enableHttp, ON_LOOPBACK } from '../support/team.mjs';

/** The daemon is its own team server. */
export function teamCommands({ home, library, name }) {
  const skill = library.pick();
  const remote = ['--remote', name];
  const sent = `${name}-sent`;
  const writeSent = () => writeSkill(home.user, sent, `---\nname: ${sent}\ndescription: For the team.\n---\n`);
  let server;
  const serve = async () => (server = await enableHttp(home));
  return [
    ['http enable', 'Serving', ON_LOOPBACK],
    ['token create', '"active"', [...adminCalled(name), '--json']],
    ['token list', name],
    ['token revoke', 'Revoked', ['--user', name]],
    ['remote add', 'admin', () => [name, server.url, '--token', server.token], { before: serve }],
    ['remote list', name],
    ['skills show, remote', skill.probe, [skill.ref, ...remote]],
    ['skills push, remote', 'pushed', [join(home.user, sent), ...remote], { before: writeSent }],
    ['remote remove', 'Removed', [name]],
    ['http disable', 'HTTP is off'],
  ];
}
