import { fetchBytes, startBareHttp, startRelay } from '../baselines/index.mjs';
import { Agent, ERAS } from '../support/agent.mjs';
import { HttpClient } from '../support/http-client.mjs';
import { bodyOf, NOTES } from '../support/library.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { serverEntry } from '../support/servers.mjs';
import { holding, recordSteps } from '../support/steps.mjs';
import { enableHttp } from '../support/team.mjs';

/** Names each step after its tool, action or method. A step is `[name, text that the reply must hold, input]`. */
function stepsOf(send, table) {
  const step = (name, expected, input) => async (round) => holding(expected, await send(name, input?.(round)));
  return Object.fromEntries(table.map(([name, ...rest]) => [name, step(name.split(',')[0], ...rest)]));
}

function skillSteps(send, library) {
  const id = (round) => `saved-${round}`;
  const name = (round) => ({ name: id(round) });
  const ref = (round) => ({ ref: id(round) });
  const saved = (round) => ({ ...name(round), description: 'Saved.', body: bodyOf(library.pick()), files: [NOTES] });
  return stepsOf(send, [
    ['skills_save', '"created":true', saved],
    ['skills_get, first with files', '"path":', name],
    ['skills_get', 'This ends', () => ({ name: library.pick().ref })],
    ['skills_get_file', 'Notes.', (round) => ({ ...name(round), path: 'notes.md' })],
    ['skill_read, a resource', 'Notes.', (round) => ({ ...ref(round), resourcePath: 'notes.md' })],
    ['skill_read', 'This ends', () => ({ ref: library.pick().ref })],
    ['skill_tree', '"skills":[{'],
    ['skills_list', '"ref":"default/'],
    ['skills_search', '"score":', () => ({ query: library.pick().query })],
    ['group.upsert', '"created":true', (round) => ({ id: `group-${round}`, name: 'A group' })],
    [
      'subskill.upsert',
      '"created":true',
      (round) => ({ groupId: 'default', skillId: id(round), id: 'part', name: 'A' }),
    ],
    ['node.history', '"revision":2', ref],
    ['skill.upsert', '"version":2', (round) => ({ groupId: 'default', id: id(round), markdown: 'Replaced.' })],
    ['node.delete', '"deleted":true', ref],
    ['node.restore', 'restoredFrom', ref],
    ['node.setEnabled', '"enabled":false', (round) => ({ ...ref(round), enabled: false })],
  ]);
}

function sessionSteps(send, library) {
  const folder = suiteFolder('project');
  const association = () => ({ folder, skills: [{ groupId: 'default', skillId: library.pick().name }] });
  let sessionId;
  return {
    async 'session.open'() {
      const reply = await send('session.open', { label: 'bench' });
      ({ sessionId } = reply.data.session);
      return holding('"resumed":false', reply);
    },
    ...stepsOf(send, [
      ['session.configure', folder, () => ({ sessionId, folders: [folder] })],
      ['association.set', folder, association],
      ['association.list', folder],
      ['skill_read, in a session', 'This ends', () => ({ sessionId, ref: library.pick().ref })],
      ['skill_tree, in a session', '"skills":[{', () => ({ sessionId })],
      ['session.list', folder],
      ['session.close', '"closed":true', () => ({ sessionId })],
    ]),
  };
}

function serverSteps(send) {
  const name = (round) => ({ name: `saved-${round}` });
  const mcpServers = (round) => ({ [`imported-${round}`]: serverEntry(`imported-${round}`) });
  return stepsOf(send, [
    ['mcp_servers_save', '"created"', (round) => ({ ...name(round), transport: 'stdio', ...serverEntry('saved') })],
    ['mcp_servers_import', '"imported":1', (round) => ({ mcpServers: mcpServers(round) })],
    ['mcp_servers_list', 'imported-'],
    ['mcp_servers_get', 'API_KEY', name],
    ['mcp_servers_delete', '"deleted":true', name],
  ]);
}

async function protocolSteps(agent) {
  const request = (method, params) => agent.request(method, params);
  const { skills } = (await request('skills/list')).result;
  const uri = (round) => skills[round % skills.length].uri;
  return stepsOf(request, [
    ['server/discover', 'instructions'],
    ['tools/list', 'skill_read'],
    ['skills/list', 'sha256:'],
    ['skills/get', 'sha256:', (round) => ({ uri: uri(round) })],
    ['resources/list', 'SKILL.md'],
    ['resources/read', 'This ends', (round) => ({ uri: uri(round) })],
    ['resources/directory/read', 'SKILL.md', (round) => ({ uri: uri(round).replace('/SKILL.md', '') })],
  ]);
}

async function recordTools(bench, prefix, agent, tables, baseline) {
  const send = (name, input) => (name.includes('.') ? agent.manage(name, input) : agent.call(name, input));
  const cycles = [await protocolSteps(agent), ...tables.map((table) => table(send, bench.library))];
  for (const steps of cycles) await recordSteps(bench, prefix, bench.rounds(40), steps, baseline);
}

export async function tools(bench) {
  const local = await bench.library.home();
  const shim = await local.agent({ era: ERAS.modern, args: ['--profile', 'full'] });
  const relay = await startRelay();
  const besideRelay = ['relay', (reply) => relay(reply.bytes)];
  await recordTools(bench, 'Shim: ', shim, [sessionSteps, skillSteps, serverSteps], besideRelay);
  await shim.close();
  await local.stop();

  const { url, token } = await enableHttp(await bench.library.home());
  const remote = new Agent(new HttpClient(url, token, '/mcp?profile=full'), ERAS.modern);
  const bare = new HttpClient(await startBareHttp(), token);
  const besideBare = ['node:http', (reply) => fetchBytes(bare, reply.bytes)];
  // Sessions and associations name folders of the daemon's machine, and are not offered over HTTP.
  await recordTools(bench, '/mcp: ', remote, [skillSteps, serverSteps], besideBare);
}
