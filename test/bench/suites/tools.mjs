import { startRelay } from '../baselines/index.mjs';
import { ERAS } from '../support/agent.mjs';
import { suiteFolder } from '../support/scratch.mjs';
import { serverEntry } from '../support/servers.mjs';
import { holding, recordSteps } from '../support/steps.mjs';

/** Names each step after its tool, action or method. A step is `[name, text that the reply must hold, input]`. */
function stepsOf(send, table) {
  const step = (name, expected, input) => async (round) => holding(expected, await send(name, input?.(round)));
  return Object.fromEntries(table.map(([name, ...rest]) => [name, step(name.split(',')[0], ...rest)]));
}

function skillSteps(send, library) {
  const id = (round) => `saved-${round}`;
  const name = (round) => ({ name: id(round) });
  const ref = (round) => ({ ref: id(round) });
  const files = [{ path: 'notes.md', content_b64: Buffer.from('Notes.').toString('base64') }];
  const body = () => library.pick().text().split('\n---\n')[1];
  return stepsOf(send, [
    ['skills_save', '"created":true', (round) => ({ ...name(round), description: 'Saved.', body: body(), files })],
    ['skills_get, first with files', '"path":', name],
    ['skills_get', 'This ends', () => ({ name: library.pick().ref })],
    ['skills_get_file', 'Notes.', (round) => ({ ...name(round), path: 'notes.md' })],
    ['skill_read, a resource', 'Notes.', (round) => ({ ...ref(round), resourcePath: 'notes.md' })],
    ['group.upsert', '"created":true', (round) => ({ id: `group-${round}`, name: 'A group' })],
    [
      'subskill.upsert',
      '"created":true',
      (round) => ({ groupId: 'default', skillId: id(round), id: 'part', name: 'A' }),
    ],
    ['node.history', '"revision":2', ref],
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
    ['resources/read', 'This ends', (round) => ({ uri: uri(round) })],
    ['resources/directory/read', 'SKILL.md', (round) => ({ uri: uri(round).replace('/SKILL.md', '') })],
  ]);
}

export async function tools(bench) {
  const { library, rounds } = bench;
  const agent = await (await library.home()).agent({ era: ERAS.modern, args: ['--profile', 'full'] });
  const send = (name, input) => (name.includes('.') ? agent.manage(name, input) : agent.call(name, input));
  const relay = await startRelay();
  const baseline = ['relay', (reply) => relay(reply.bytes)];
  const cycles = [
    await protocolSteps(agent),
    sessionSteps(send, library),
    skillSteps(send, library),
    serverSteps(send),
  ];
  for (const steps of cycles) await recordSteps(bench, 'Shim: ', rounds(40), steps, baseline);
}
