import { basename, join } from 'node:path';
import { homePath, MAX_SOCKET_PATH_BYTES, userHome } from '../../protocol/home.ts';
import type { Service } from '../../protocol/service.ts';
import type { ServiceManager } from './manager.ts';

const systemctl = (...args: string[]): string[] => ['systemctl', '--user', ...args];
const unitsOf = ({ files }: Service): string[] => files.map((file) => basename(file));

const withoutSpecifiers = (text: string): string => text.replaceAll('%', '%%');
const quoted = (text: string): string => `"${withoutSpecifiers(text).replace(/["\\]/g, '\\$&')}"`;

/** systemd expands `$` in the arguments but not in the program, whose path may hold no quote or backslash. */
function execLine(command: string[]): string {
  const [program = '', ...args] = /["'\\]/.test(command[0] ?? '') ? ['/usr/bin/env', ...command] : command;
  return [program, ...args.map((arg) => arg.replace(/\$/g, '$$$$'))].map(quoted).join(' ');
}

export const systemd: ServiceManager = {
  plan({ home, suffix, command, environment, template }) {
    const name = `skillgesture${suffix && `-${suffix}`}`;
    const folder = join(process.env.XDG_CONFIG_HOME || join(userHome(), '.config'), 'systemd/user');
    // Only the daemon can bind a longer address, from inside the home.
    const socketActivated = Buffer.byteLength(homePath(home, 'socket')) <= MAX_SOCKET_PATH_BYTES;
    const socket = template('systemd/skillgesture.socket').replace(
      /^ListenStream=.*/m,
      () => `ListenStream=${withoutSpecifiers(homePath(home, 'socket'))}`,
    );
    const run = [
      `ExecStart=${execLine(command)}`,
      ...environment.map((pair) => `Environment=${quoted(pair.join('='))}`),
    ];
    const service = template('systemd/skillgesture.service')
      .replace(/^(Requires|After)=.*\n/gm, socketActivated ? `$1=${name}.socket\n` : '')
      .replace(/^ExecStart=.*/m, () => run.join('\n'));
    const units = Object.entries({
      ...(socketActivated && { [`${name}.socket`]: socket }),
      [`${name}.service`]: service,
    });
    return {
      name,
      socketActivated,
      files: units.map(([unit, text]) => ({ path: join(folder, unit), text })),
      start: [
        systemctl('reset-failed', ...units.map(([unit]) => unit)),
        // Only a restart brings back a socket file that was deleted.
        socketActivated ? systemctl('restart', `${name}.socket`) : systemctl('start', `${name}.service`),
      ],
    };
  },
  probe: systemctl('show-environment'),
  load: (service) => [systemctl('daemon-reload'), systemctl('enable', '--now', ...unitsOf(service))],
  unload: (service) => [systemctl('disable', '--now', ...unitsOf(service))],
  forget: [systemctl('daemon-reload')],
  isLoaded: ({ name, socketActivated }) =>
    socketActivated ? systemctl('is-active', `${name}.socket`) : systemctl('is-enabled', `${name}.service`),
};
