export function upkeepCommands({ agent, library, name }) {
  const skill = library.pick();
  let sessionId;
  async function openSession() {
    ({ sessionId } = (await agent.manage('session.open', { label: name })).data.session);
  }
  return [
    ['status', 'Running'],
    ['start, already running', 'already running'],
    ['reload', 'Reloaded'],
    ['logs', 'listening', ['--lines', '10000']],
    ['completion, a skill name', skill.name, ['bash', '--', 'skillgesture', 'skills', 'show', skill.name]],
    ['workspace link', name, [name]],
    ['workspace list', name],
    ['workspace share', 'shared with other', ['other']],
    ['session list', name, [], { before: openSession }],
    ['session close', 'Closed', () => [sessionId]],
  ];
}
