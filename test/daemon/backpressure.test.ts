import { once } from 'node:events';
import { connect } from 'node:net';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { save } from '../search/agent.ts';
import { DIST, sandbox } from '../support/sandbox.ts';

const OPENING = [
  {
    id: 'opening',
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'raw', version: '1' } },
  },
  { method: 'notifications/initialized' },
];
const NAMES = ['walrus', 'penguin', 'narwhal'];

const textOf = (name) => `${name} "é" \\ 周🌱\n`.repeat(1200);
const lines = (messages) => messages.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join('');
const idsOf = (name, count) => Array.from({ length: count }, (_, at) => `${name}-🌱-${at}`);
const reads = (name, count) =>
  idsOf(name, count).map((id) => ({
    id,
    method: 'tools/call',
    params: { name: 'skill_read', arguments: { ref: name } },
  }));

async function library() {
  const box = sandbox();
  const agent = await box.agent();
  for (const name of NAMES) await save(agent, name, name, { markdown: textOf(name) });
  const install = { version: '0.0.0', builtAt: 0, node: process.execPath, script: join(DIST, 'skillgestured.js') };
  const hello = {
    install,
    replaceOlder: false,
    channel: 'mcp',
    folder: box.project,
    locations: { HOME: box.userHome },
  };
  async function dial() {
    const socket = connect(join(box.home, 'daemon.sock'));
    onTestFinished(() => void socket.destroy());
    await once(socket, 'connect');
    return socket;
  }
  return { box, agent, dial, opening: `${JSON.stringify(hello)}\n${lines(OPENING)}` };
}

/** Reads to the end of the output, which must answer each read once with the skill's own text. */
async function expectReads(output, name, count) {
  const ids = [];
  for await (const line of createInterface({ input: output })) {
    const { id, result } = JSON.parse(line);
    if (id === undefined || id === 'opening') continue;
    expect(JSON.parse(result.content[0].text).markdown === textOf(name), `the text of ${id}`).toBe(true);
    ids.push(id);
  }
  expect(ids.sort()).toEqual(idsOf(name, count).sort());
}

test('replies that wait for a client keep their bytes while others are served', async () => {
  const { box, agent, dial, opening } = await library();
  const socket = await dial();
  socket.end(opening + lines(reads('walrus', 200)));
  const { child } = box.start('skillgesture-shim.cjs');
  child.stdin.end(lines([...OPENING, ...reads('penguin', 200)]));
  await Promise.all([once(socket, 'readable'), once(child.stdout, 'readable')]);
  for (let round = 0; round < 50; round++) {
    expect((await agent.ok('skill_read', { ref: 'narwhal' })).markdown).toBe(textOf('narwhal'));
  }
  await Promise.all([expectReads(socket, 'walrus', 200), expectReads(child.stdout, 'penguin', 200)]);
});

test.each([
  [1, 3],
  [70_000, 300],
])('requests of several clients keep their bytes when they arrive %i at a time', async (size, count) => {
  const { dial, opening } = await library();
  await Promise.all(
    NAMES.map(async (name) => {
      const socket = await dial();
      const answered = expectReads(socket, name, count);
      const padded = lines(reads(name, count)).replaceAll('\n', `${' '.repeat(count)}\n`);
      const bytes = Buffer.from(opening + padded);
      for (let at = 0; at < bytes.length; at += size) {
        socket.write(bytes.subarray(at, at + size));
        await setImmediate();
      }
      socket.end();
      await answered;
    }),
  );
});
