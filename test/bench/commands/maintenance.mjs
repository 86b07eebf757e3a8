import { join } from 'node:path';

const HEAVY = { heavy: true };

/** Setup leaves the service out, because a service manager is the real user's whatever HOME says. */
export function maintenanceCommands({ home, name }) {
  const backup = join(home.user, `${name}.tar.gz`);
  return [
    ['setup', 'mcp.json', ['cursor', '--yes', '--no-service'], HEAVY],
    ['doctor', 'answers at', [], HEAVY],
    ['backup', 'Backed up', [backup], HEAVY],
    ['restore', 'Restored', [backup], HEAVY],
  ];
}
