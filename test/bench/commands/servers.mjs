import { join } from 'node:path';
import { SHIM } from '../support/home.mjs';
import { serverEntry, writeServers } from '../support/servers.mjs';

export function serverCommands({ home, agent, name }) {
  const file = join(home.user, name, '.mcp.json');
  const pulled = join(home.user, `${name}-pulled.json`);
  const pushed = `${name}-pushed`;
  const pending = `${name}-pending`;
  const savePending = () => agent.call('mcp_servers_save', { name: pending, ...serverEntry(pending) });
  const writeCursorConfig = () => writeServers(join(home.user, '.cursor/mcp.json'), [`${name}-found`]);
  return [
    ['mcp add', 'Added', [name, '--', process.execPath, SHIM, '--home', home.path]],
    ['mcp list', name],
    ['mcp show', SHIM, [name]],
    ['mcp check', 'skill_read', [name], { heavy: true }],
    ['mcp approve', 'Approved', [pending], { before: savePending }],
    ['mcp disable', 'off', [name]],
    ['mcp enable', ' on', [name]],
    ['mcp remove', 'Removed', [name]],
    ['mcp history', 'VERSION', [name]],
    ['mcp restore', name, [name]],
    ['mcp push', pushed, [file], { before: () => writeServers(file, [pushed]) }],
    ['mcp pull', pushed, ['--output', pulled]],
    ['mcp sync', name, [file]],
    ['mcp undo', file, [file]],
    ['mcp materialize', pushed, [join(home.user, `${name}-out`)]],
    ['mcp watch', file, [file]],
    ['mcp unwatch', file, [file]],
    ['mcp migrate-from-local', `${name}-found`, ['--client', 'cursor'], { before: writeCursorConfig }],
  ];
}
