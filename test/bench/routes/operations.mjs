import { bodyOf, NOTES } from '../support/library.mjs';
import { serverEntry } from '../support/servers.mjs';
import { fetchJson, routeSteps } from './table.mjs';

const id = (round) => `called-${round}`;
const name = (round) => ({ name: id(round) });
const ref = (round) => ({ ref: id(round) });

function skillCalls(library) {
  const saved = (round) => ({ ...name(round), description: 'Called.', body: bodyOf(library.pick()), files: [NOTES] });
  const inDefault = (fields) => ({ groupId: 'default', ...fields });
  return [
    ['skills.save', '"created":true', saved],
    ['skill.tree', '"skills":[{'],
    ['skill.read', 'This ends', ref],
    ['skills.list', '"ref":"default/'],
    ['skills.get', 'This ends', name],
    ['skills.getFile', 'Notes.', (round) => ({ ...name(round), path: NOTES.path })],
    ['skills.files', NOTES.path, name],
    ['skills.explain', 'called-', name],
    ['skills.search', '"score":', () => ({ query: library.pick().query })],
    ['group.upsert', '"created":true', (round) => ({ id: id(round), name: 'A group' })],
    ['skill.upsert', '"version":2', (round) => inDefault({ id: id(round), markdown: 'Replaced.' })],
    ['node.diff', '+Replaced.', ref],
    ['subskill.upsert', '"created":true', (round) => inDefault({ skillId: id(round), id: 'part', name: 'A' })],
    ['node.history', '"revision":3', ref],
    ['node.delete', '"deleted":true', ref],
    ['node.restore', 'restoredFrom', ref],
    ['node.setEnabled', '"enabled":false', (round) => ({ ...ref(round), enabled: false })],
    ['workspace.share', 'called-', (round) => ({ with: id(round) })],
  ];
}

function serverCalls(call) {
  async function approval(round) {
    const { server, digest } = await call('servers.get', name(round));
    return { server_id: server.id, digest };
  }
  return [
    ['servers.save', '"created"', (round) => ({ ...name(round), ...serverEntry(id(round)) })],
    ['servers.import', '"imported":1', (round) => ({ mcpServers: { [`${id(round)}-imported`]: serverEntry('a') } })],
    ['servers.list', 'called-'],
    ['servers.get', 'API_KEY', name],
    ['servers.approve', 'called-', approval],
    ['servers.export', 'called-'],
    ['servers.snapshot', 'called-'],
    ['servers.switch', '"enabled":false', (round) => ({ ...name(round), enabled: false })],
    ['servers.history', '"version":1', name],
    ['servers.delete', '"deleted":true', name],
    ['servers.restore', 'called-', name],
  ];
}

function registryCalls(call, library) {
  const shelf = { workspace: '_global', user: '' };
  const headOf = async ({ ref }) => (await call('registry.find', { name: ref })).head;
  async function removal(round) {
    const { workspace, user, group, name, source, contentHash } = await headOf({ ref: `${id(round)}-spare` });
    return { changes: [{ key: { workspace, user, group, name, source }, expected: contentHash }], attachments: [] };
  }
  const spareThenRemoval = (round) =>
    call('skills.save', { name: `${id(round)}-spare`, description: 'Spare.', body: 'Spare.' }).then(() =>
      removal(round),
    );
  const last = `"${library.skillAt(library.size - 1).name}"`;
  return [
    ['registry.shelves', '_global', () => ({ scope: 'global' })],
    ['registry.list', last, () => ({ shelf })],
    ['registry.resolved', last],
    ['registry.find', 'contentHash', () => ({ name: library.pick().ref })],
    ['registry.files', 'This ends', async () => ({ heads: [await headOf(library.pick())] })],
    ['registry.write', '-spare"}]', spareThenRemoval],
  ];
}

/** The routes that `--remote` goes through, one for each operation. */
export function operationRoutes(client, library) {
  const path = (operation) => `/v1/call/${operation}`;
  const call = (operation, params) => fetchJson(client, 'POST', path(operation), params);
  const table = [...skillCalls(library), ...serverCalls(call), ...registryCalls(call, library)];
  return routeSteps(
    client,
    id,
    table.map(([operation, expected, params = () => ({})]) => [`POST ${path(operation)}`, expected, params]),
  );
}
