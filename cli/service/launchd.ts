import { join } from 'node:path';
import { userHome } from '../../protocol/home.ts';
import type { ServiceManager } from './manager.ts';

const LABEL = 'dev.skillgesture.daemon';
const DOMAIN = `gui/${process.getuid?.()}`;

const asXml = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** Node cannot take a socket from launchd, so the daemon binds its own, and clients ask launchd to start it. */
export const launchd: ServiceManager = {
  plan({ suffix, command, environment, template }) {
    const name = `${LABEL}${suffix && `.${suffix}`}`;
    const variables = environment.map(([key, value]) => `    <key>${key}</key><string>${asXml(value)}</string>`);
    const run = [
      '<array>',
      ...command.map((word) => `    <string>${asXml(word)}</string>`),
      '  </array>',
      ...(variables.length > 0 ? ['  <key>EnvironmentVariables</key>', '  <dict>', ...variables, '  </dict>'] : []),
    ];
    const text = template(`launchd/${LABEL}.plist`)
      .replace(LABEL, name)
      .replace(/<array>.*<\/array>/s, () => run.join('\n'));
    return {
      name,
      socketActivated: false,
      files: [{ path: join(userHome(), 'Library/LaunchAgents', `${name}.plist`), text }],
      start: [['launchctl', 'kickstart', `${DOMAIN}/${name}`]],
    };
  },
  probe: ['launchctl', 'print', DOMAIN],
  load: ({ files }) => [['launchctl', 'bootstrap', DOMAIN, ...files]],
  unload: ({ name }) => [['launchctl', 'bootout', `${DOMAIN}/${name}`]],
  forget: [],
  isLoaded: ({ name }) => ['launchctl', 'print', `${DOMAIN}/${name}`],
};
